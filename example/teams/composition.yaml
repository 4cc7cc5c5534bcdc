apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: machinetenants.machines.fn.crossplane.io
spec:
  compositeTypeRef:
    apiVersion: machines.fn.crossplane.io/v1alpha1
    kind: MachineTenant
  mode: Pipeline
  pipeline:
  - step: machines
    functionRef:
      name: function-machines
