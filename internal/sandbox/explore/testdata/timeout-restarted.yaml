description: Stale memory does not give a machine that an operation killed a second timeout.
seed: 1648
crossplane:
  maxIdle: 2m
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {}
pool:
  capacity: {cpu: "8"}
  classes: [{matchLabels: {tier: general}}]
steps:
- {after: 5m}
- {break: {fault: DiesOnReboot}}
- {edit: {operations: [{id: op2, kind: HostHardReboot}]}}
- {lag: {MachineAllocation: 10s, MachinePool: 1m}}
- {after: 1h5m}
