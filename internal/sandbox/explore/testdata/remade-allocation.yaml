description: The old Node of an allocation that was deleted and made again is cleaned up.
seed: 2684
crossplane:
  maxIdle: 2m
cloud:
  latency: {release: 1s}
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {cpu: "20"}
  classes: [{name: one}]
steps:
- {lag: {MachineAllocation: 1m}}
- {after: 6m, delete: {object: Allocation}}
- {release: {}}
- {settle: 12h}
