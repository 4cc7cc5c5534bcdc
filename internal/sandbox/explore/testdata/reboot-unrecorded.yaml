description: Passes stand still from just after a reboot is asked for. It stays until the record knows of it.
seed: 30977
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 5s, join: 1s}
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {cpu: "24"}
  classes: [{name: one}]
steps:
- {lag: {MachineAllocation: 1m}}
- {after: 1m5s, break: {fault: Dead, any: 0}}
- {after: 3m, dropEvents: true, for: 2m}
- {after: 12m}
- {unanswered: [MachineOperation], for: 12m}
- {settle: 2h}
