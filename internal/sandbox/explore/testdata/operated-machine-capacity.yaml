description: A machine that is back from an operation counts toward a capacity target.
seed: 866
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {}
  - {spot: true, cpu: 16}
pool:
  capacity: {cpu: "16"}
  classes: [{name: one}]
  placement: {spot: {fallback: true, percent: 50}}
steps:
- {after: 4m}
- {edit: {operations: [{id: op1, kind: HostHardReboot}]}}
- {after: 3s, edit: {operations: [{id: op1, kind: HostHardReboot}, {id: op2, kind: HostHardReboot, maxConcurrent: 2}]}}
- {after: 10s}
- {after: 2s}
- {after: 1s, offerings: {spot: true, set: {unavailable: true}}}
- {after: 6m}
