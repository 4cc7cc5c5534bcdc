description: Two passes each make a drain Job for one try. Neither is made again after the uncordon.
seed: 25740
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 15s, join: 15s, reboot: 5s}
classes:
- name: one
  offerings:
  - {cpu: 3}
  - {cpu: 13}
pool:
  capacity: {cpu: "23"}
  classes: [{name: one}]
  disruption: {maxSurge: 2, maxUnavailable: 1}
steps:
- {after: 5m}
- {lag: {Job: 55s, MachinePool: 55s, Node: 55s}}
- {class: {name: one, revision: v3}}
- {edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {after: 15m}
