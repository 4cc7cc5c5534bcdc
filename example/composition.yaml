apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: machinepools.machines.fn.crossplane.io
spec:
  compositeTypeRef:
    apiVersion: machines.fn.crossplane.io/v1alpha1
    kind: MachinePool
  mode: Pipeline
  pipeline:
  - step: machines
    functionRef:
      name: function-machines
    # The input is optional. It is the platform team's side of every pool.
    input:
      apiVersion: machines.fn.crossplane.io/v1beta1
      kind: Input
      limits:
        maxReplicas: 100
