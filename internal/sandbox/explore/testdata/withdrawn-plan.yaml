description: A plan that was withdrawn is not taken up again while other passes may have acted on another.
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
- {edit: {replicas: 4}}
- {edit: {operations: [{id: op1, kind: NodeReboot}]}}
- {after: 1m40s, edit: {replicas: 1}}
- {after: 1m5s}
- {edit: {replicas: 4}}
- {after: 6m}
