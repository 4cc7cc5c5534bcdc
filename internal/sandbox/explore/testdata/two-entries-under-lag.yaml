description: Two operations on one machine both finish while its allocation's cache lags.
seed: 2383
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {cpu: "4"}
  classes: [{name: one}]
steps:
- {lag: {MachinePool: 2s, all: 1m}}
- {edit: {operations: [{id: op2, kind: HostSoftReboot}, {id: op1, kind: NodeReboot}]}}
- {settle: 12h}
