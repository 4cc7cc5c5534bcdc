description: A reboot that ran while Crossplane was down is not asked for again.
seed: 800
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  repair: {conditions: [{for: 0s, status: Unknown, type: Ready}]}
  replicas: 1
steps:
- {after: 1m5s}
- {after: 1m40s, stop: {afterWrites: 1}}
- {stop: {afterWrites: 1}}
- {break: {fault: Evicted}}
- {stop: {afterWrites: 1, down: 3m}}
- {lag: {MachineAllocation: 1m}}
- {after: 1h5m}
