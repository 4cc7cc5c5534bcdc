apiVersion: v1
kind: ServiceAccount
metadata:
  name: workload-controller
  namespace: function-machines-workloads
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: function-machines:workload-controller
rules:
- apiGroups: [""]
  resources: [pods, nodes, persistentvolumes]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list, watch]
- apiGroups: [machines.fn.crossplane.io]
  resources: [machinedemands]
  verbs: [list, watch]
- apiGroups: [machines.fn.crossplane.io]
  resources: [machinedemands/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: function-machines:workload-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: function-machines:workload-controller
subjects:
- kind: ServiceAccount
  name: workload-controller
  namespace: function-machines-workloads
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: leader-election
  namespace: function-machines-workloads
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: leader-election
  namespace: function-machines-workloads
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: leader-election
subjects:
- kind: ServiceAccount
  name: workload-controller
  namespace: function-machines-workloads
