description: A plan is not acted on before a cache holds its allocation.
seed: 2121
crossplane:
  maxIdle: 2m
cloud:
  offeringTTL: 3h
classes:
- name: three
  labels:
    tier: general
  offerings:
  - {}
pool:
  classes: [{matchLabels: {tier: general}}]
steps:
- {lag: {Job: 1m, MachineAllocation: 1m}}
- {edit: {replicas: 1}}
- {after: 12m, dropEvents: true, for: 2m}
- {after: 20s, edit: {replicas: 0}}
- {after: 6m, edit: {replicas: 1}}
- {after: 1m40s, edit: {replicas: 0}}
- {after: 20s, edit: {replicas: 1}}
- {after: 1m5s}
