description: A machine with no Node is released, and no stale pass takes that back unexcused.
seed: 596
crossplane:
  maxIdle: 10m
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {}
pool:
  classes: [{matchLabels: {tier: general}}]
  replicas: 1
steps:
- {lag: {all: 35s}}
- {after: 1s, class: {name: one, revision: v3}}
- {after: 12m}
