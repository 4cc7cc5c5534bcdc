apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-machines
  annotations:
    meta.crossplane.io/source: github.com/function-machines/function-machines
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Keeps pools of machines running on any cloud that Unbounded can reach.
spec:
  # As an operation, the function is the sweeper.
  capabilities: [composition, operation]
  crossplane:
    version: ">=v1.20.0-0"
