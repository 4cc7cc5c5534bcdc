# The team's side. The quota has room for only two of the three that serving asks for.
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachineRequest
metadata:
  name: batch
  namespace: ml
spec:
  replicas: 4
---
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachineRequest
metadata:
  name: serving
  namespace: ml
spec:
  replicas: 3
  template:
    resources: {cpu: "6"}
