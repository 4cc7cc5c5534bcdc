description: Two passes list different machines for one operation. The one that sees a plan for another takes it on.
seed: 22382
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
- {lag: {MachineAllocation: 10s, MachinePool: 27s}}
- {edit: {template: {node: {labels: {release: r1}}}}}
- {edit: {operations: [{id: op2, kind: HostSoftReboot}]}}
- {after: 25m}
