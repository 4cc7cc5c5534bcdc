description: One run of passes sees a blip that takes an External scale-down back, and another does not.
seed: 23841
crossplane:
  latency: 8s
  maxIdle: 10m
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {}
pool:
  capacity: {cpu: "39"}
  classes: [{matchLabels: {tier: general}}]
  disruption: {drain: {mode: External}}
steps:
- {drainer: true}
- {after: 5m}
- {lag: {all: 1m}}
- {edit: {capacity: {cpu: "24"}}}
- {after: 3m29s}
- {after: 1m35s}
- {after: 1m28s}
- {after: 1m16s, edit: {capacity: {cpu: "36"}}}
- {after: 45s, edit: {capacity: {cpu: "9"}}}
- {after: 1m9s}
