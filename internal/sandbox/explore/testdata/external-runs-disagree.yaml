description: One run of passes has a machine leaving and another has it staying. An answer that comes and goes releases nothing.
seed: 15323
crossplane:
  latency: 3s
  maxIdle: 10m
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {}
pool:
  classes: [{matchLabels: {tier: general}}]
  disruption: {drain: {mode: External}}
  replicas: 2
steps:
- {drainer: true}
- {after: 5m}
- {lag: {all: 20s}}
- {edit: {replicas: 0}}
- {after: 27s}
- {after: 43s, edit: {replicas: 1}}
- {after: 15m}
- {heal: true}
- {settle: 1h}
