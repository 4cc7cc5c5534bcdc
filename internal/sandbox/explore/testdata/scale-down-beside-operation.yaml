description: An operation does not start while a scale-down has a machine yet to take.
seed: 16354
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 15s, join: 15s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 1
steps:
- {lag: {all: 1m}}
- {edit: {replicas: 2}}
- {edit: {operations: [{id: op1, kind: NodeReboot}]}}
- {after: 1m40s, edit: {replicas: 1}}
- {after: 1m5s}
- {after: 1m5s}
