description: An operation that is dropped just as it finishes is not made again.
seed: 934
crossplane:
  latency: 8s
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  disruption: {maxSurge: 2}
  replicas: 2
steps:
- {after: 5m}
- {lag: {all: 10s}}
- {class: {name: one, revision: v3}}
- {edit: {operations: [{id: op1, kind: HostHardReboot, timeout: 1m}]}}
- {after: 15m}
