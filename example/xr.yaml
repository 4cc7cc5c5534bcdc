# Five machines with at least 6 CPUs and 24Gi each, over three zones.
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: batch
spec:
  replicas: 5
  classes:
  - matchLabels:
      tier: general
  template:
    resources:
      cpu: "6"
      memory: 24Gi
    requirements:
    - key: kubernetes.io/arch
      operator: In
      values: [amd64]
    node:
      labels:
        example.org/team: batch
  placement:
    spread:
    - topologyKey: topology.kubernetes.io/zone
    maxHourlyCost:
      amount: "5.00"
      currency: USD
