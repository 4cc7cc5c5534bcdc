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
    # Platform defaults, limits and drain settings go here, by your overlay: see docs/install.md.
    input:
      apiVersion: machines.fn.crossplane.io/v1beta1
      kind: Input
      drainJob:
        priorityClassName: function-machines-drain
