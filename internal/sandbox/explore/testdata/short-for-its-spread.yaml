description: A pool that its spread keeps short, and not its cap, trades nothing up.
seed: 25750
crossplane:
  maxIdle: 10m
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {}
- name: two
  labels:
    tier: general
  site: west
  offerings:
  - {price: "0.56"}
  - {spot: true}
pool:
  classes: [{matchLabels: {tier: general}}]
  disruption: {maxUnavailable: 1}
  placement: {maxHourlyCost: {amount: "4.00", currency: USD}, spot: {fallback: false, onDemandBase: 1, percent: 100}, spread: [{topologyKey: machines.fn.crossplane.io/site, whenUnsatisfiable: Wait}]}
  replicas: 2
steps:
- {after: 1m5s, offerings: {set: {price: "0.05"}}}
- {after: 1m40s}
