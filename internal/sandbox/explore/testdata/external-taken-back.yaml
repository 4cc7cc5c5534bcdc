description: A scale-down is taken back after one run of passes has asked for its External drains, and before another has.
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
  replicas: 3
  template: {node: {startupTaints: [{effect: NoSchedule, key: starting}]}}
steps:
- {drainer: true}
- {after: 5m}
- {lag: {all: 20s}}
- {edit: {replicas: 0}}
- {after: 27s}
- {after: 53s, edit: {replicas: 3}}
- {after: 15m}
- {heal: true}
- {settle: 1h}
- {expect: {ready: 3, released: 0}}
