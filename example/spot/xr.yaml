# Twelve machines over three zones: two on demand, and 70% of the rest as spot.
#   machines plan example/spot --explain
# A render shows one reconcile, and so only the first ten launches.
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: batch
spec:
  replicas: 12
  classes:
  - matchLabels:
      tier: general
  template:
    resources:
      cpu: "6"
      memory: 24Gi
  placement:
    spread:
    - topologyKey: topology.kubernetes.io/zone
    spot:
      percent: 70
      onDemandBase: 2
      # Missing spot is bought on demand, and traded back when it returns.
      fallback: true
    # Enough for the whole pool on demand, and one machine of surge.
    maxHourlyCost:
      amount: "5.10"
      currency: USD
    consolidation:
      minSavingsPercent: 15
  repair:
    # An eviction shows only as a silent Node, so do not wait long.
    conditions:
    - {type: Ready, status: Unknown, for: 2m}
    - {type: Ready, status: "False", for: 10m}
