apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: web
spec:
  replicas: 3
  classes:
  - matchLabels: {tier: general}
  template:
    resources: {cpu: "4"}
  placement:
    spread:
    - topologyKey: topology.kubernetes.io/zone
  disruption:
    maxSurge: 3
