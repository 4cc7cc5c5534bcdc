apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-machines
  annotations:
    # crossplane render calls a function that is already listening:
    #   go run . --insecure --address 127.0.0.1:9443
    render.crossplane.io/runtime: Development
spec:
  # The Development runtime does not pull the package.
  package: registry.example.org/function-machines:v0.1.0
