apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: xnodegroups.example.org
spec:
  compositeTypeRef:
    apiVersion: example.org/v1alpha1
    kind: XNodeGroup
  mode: Pipeline
  pipeline:
  - step: machines
    functionRef:
      name: function-machines
