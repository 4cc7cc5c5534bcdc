description: A pool past limits.maxReplicas gives up no machine for a swap.
seed: 4349
crossplane:
  maxIdle: 10m
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {zone: a, price: "0.24"}
  - {zone: b, price: "0.24"}
pool:
  classes: [{matchLabels: {tier: general}}]
  disruption: {maxUnavailable: 1, minReady: 30s}
  placement: {consolidation: {minSavingsPercent: 1}}
  replicas: 1
steps:
- {lag: {Node: 1m}}
- {after: 1s, offerings: {zone: a, set: {price: "1.14"}}}
- {editInput: {limits: {maxReplicas: 0}}}
- {after: 6m}
