description: An operation is first seen complete by a pass that stands still. It is not made again after its deletion.
seed: 983
crossplane:
  maxIdle: 2m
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
- {after: 4m}
- {dropEvents: true}
- {stop: {afterWrites: 3, down: 12m}}
- {edit: {operations: [{drain: false, id: op2, kind: NodeReboot}]}}
- {after: 12m}
- {lag: {all: 1m}}
- {after: 1m40s, stop: {afterWrites: 1}}
- {after: 1m5s, unanswered: [MachineClass], for: 20s}
- {after: 22m}
