description: Someone lifts their own cordon while an operation's drain is failing. The cordon of its next try is then the pool's to lift.
seed: 25968
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 1
steps:
- {settle: 2h}
- {break: {fault: DrainedByHand}}
- {break: {fault: DrainFails}}
- {edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {after: 43s, break: {fault: UncordonedByHand}}
- {heal: true}
- {settle: 3h}
