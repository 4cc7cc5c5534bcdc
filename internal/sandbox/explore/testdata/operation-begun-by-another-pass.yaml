description: An operation that another pass began is not run again.
seed: 473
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
- {after: 5m}
- {lag: {all: 1m}}
- {class: {name: one, revision: v2}}
- {after: 28s, edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {after: 4m15s}
- {after: 10m}
