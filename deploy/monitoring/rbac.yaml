apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: function-machines:metrics
rules:
- apiGroups: [machines.fn.crossplane.io]
  resources: [machinepools, machinetenants]
  verbs: [list, watch]
# kube-state-metrics finds custom kinds by their definitions.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: function-machines:metrics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: function-machines:metrics
subjects:
# Change this to the account that your kube-state-metrics runs as.
- kind: ServiceAccount
  name: kube-state-metrics
  namespace: kube-system
