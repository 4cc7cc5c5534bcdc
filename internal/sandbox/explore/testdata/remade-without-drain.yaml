description: An allocation that was made again does not inherit the decision to leave, on which stale passes would disagree.
seed: 5143
crossplane: {maxIdle: 10m}
cloud:
  latency: {launch: 1s, join: 1s, release: 1s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 1
  disruption: {drain: {mode: None}}
steps:
- {lag: {MachineAllocation: 1m}}
- {after: 1m40s, release: {}}
- {after: 3s, delete: {object: Allocation}}
- {after: 1m5s}
- {after: 1m40s}
