# Where drain Jobs run, and what they may do.
apiVersion: v1
kind: Namespace
metadata:
  name: function-machines
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# The pods that a drain evicts must not displace it, nor may it displace any.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: function-machines-drain
value: 1000000
preemptionPolicy: Never
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drain
  namespace: function-machines
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: function-machines:drain
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: function-machines:drain
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: function-machines:drain
subjects:
- kind: ServiceAccount
  name: drain
  namespace: function-machines
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: compose-jobs
  namespace: function-machines
rules:
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: compose-jobs
  namespace: function-machines
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: compose-jobs
subjects:
# Change this if Crossplane is installed in another namespace.
- kind: ServiceAccount
  name: crossplane
  namespace: crossplane-system
