description: An outdated machine that is back from an operation is not taken while another is still down.
seed: 20
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 2
steps:
- {after: 4m}
- {edit: {operations: [{drain: false, id: op1, kind: HostSoftReboot}, {id: op2, kind: HostHardReboot, maxConcurrent: 2}]}}
- {class: {name: one, revision: v2}}
- {settle: 12h}
