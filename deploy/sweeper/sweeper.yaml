apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata:
  name: function-machines-sweeper
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  successfulHistoryLimit: 1
  failedHistoryLimit: 3
  operationTemplate:
    spec:
      mode: Pipeline
      pipeline:
      - step: sweep
        functionRef:
          name: function-machines
---
# This permission tells the guard that the sweeper is installed. It opens no
# API, and no such service account exists.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: function-machines:sweeper
rules:
- apiGroups: [machines.fn.crossplane.io]
  resources: [sweepers]
  verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: function-machines:sweeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: function-machines:sweeper
subjects:
- kind: ServiceAccount
  name: sweeper
  namespace: function-machines
