description: A machine that only waits for minReady is not replaced before its successor works.
seed: 16137
crossplane:
  maxIdle: 2m
cloud:
  latency: {launch: 5s, join: 1s}
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {}
pool:
  capacity: {cpu: "4"}
  classes: [{matchLabels: {tier: general}}]
  disruption: {minReady: 10s}
  template: {node: {startupTaints: [{effect: NoSchedule, key: starting}]}}
steps:
- {after: 2s, lag: {all: 1m}}
- {annotate: {with: replace}}
- {settle: 12h}
