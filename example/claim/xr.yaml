# The composite that Crossplane makes of claim.yaml, for crossplane render.
apiVersion: example.org/v1alpha1
kind: XNodeGroup
metadata:
  name: web-7x2kq
  labels:
    crossplane.io/claim-name: web
    crossplane.io/claim-namespace: default
spec:
  claimRef:
    apiVersion: example.org/v1alpha1
    kind: NodeGroup
    name: web
    namespace: default
  replicas: 2
  classes:
  - matchLabels:
      tier: general
