description: Passes that read an old record ask for no further uncordon.
seed: 5281
crossplane:
  maxIdle: 10m
cloud:
  latency: {join: 1s}
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {cpu: "16"}
  classes: [{name: one}]
  disruption: {minReady: 3m}
steps:
- {after: 3m}
- {lag: {MachineAllocation: 35s}}
- {edit: {operations: [{id: op2, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 1h5m}
