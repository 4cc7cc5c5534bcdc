# Eight machines over two clouds and their zones. If one cloud fails, the pool
# grows on the other, and evens out again afterwards.
#   machines plan example/multi-cloud --explain
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: api
spec:
  replicas: 8
  classes:
  - matchLabels:
      tier: general
  template:
    resources:
      cpu: "6"
      memory: 24Gi
  placement:
    spread:
    # The cheaper cloud may have two machines more than the other.
    - topologyKey: machines.fn.crossplane.io/provider
      maxSkew: 2
    - topologyKey: topology.kubernetes.io/zone
      maxSkew: 2
    maxHourlyCost:
      amount: "4.00"
      currency: USD
