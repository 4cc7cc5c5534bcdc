# What Crossplane needs on the function's behalf. The function itself has no
# access to the API server.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: function-machines:aggregate-to-crossplane
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
- apiGroups: [unbounded-cloud.io]
  resources: [machineclasses, machineoperationcredentials]
  verbs: [get, list, watch]
- apiGroups: [unbounded-cloud.io]
  resources: [machineallocations, machineoperations]
  verbs: [get, list, watch, create, update, patch, delete]
# A released machine's Node is composed for a moment, so that Crossplane deletes it.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch, create, update, patch, delete]
# Crossplane caches a kind in every namespace. drain.yaml lets it write Jobs in one.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch]
# Every pool composes one as soon as deploy/workloads has installed the kind.
- apiGroups: [machines.fn.crossplane.io]
  resources: [machinedemands]
  verbs: [get, list, watch, create, update, patch, delete]
