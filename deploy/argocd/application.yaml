# An Application whose repository holds pools.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: machine-pools
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.org/platform.git
    path: pools
  destination:
    name: in-cluster
  # An autoscaler owns the size. Git gives only the first one.
  ignoreDifferences:
  - group: machines.fn.crossplane.io
    kind: MachinePool
    jsonPointers: [/spec/replicas]
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
    # Without this, any other sync would write Git's size back.
    - RespectIgnoreDifferences=true
