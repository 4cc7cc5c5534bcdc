description: Two runs of passes end their wait at different times, and the later withdraws the External drain that the earlier asked for.
seed: 10675
crossplane:
  version: v1
  maxIdle: 10m
cloud:
  latency: {silence: 1m40s}
classes:
- name: one
  offerings:
  - {zone: a}
  - {zone: b}
pool:
  capacity: {cpu: "25"}
  classes: [{name: one}]
  disruption: {drain: {mode: External}, maxSurge: 3, minReady: 10s, windows: [{duration: 8m, schedule: '*/10 * * * *'}]}
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
  template: {node: {startupTaints: [{effect: NoSchedule, key: starting}]}}
steps:
- {drainer: true}
- {after: 5m}
- {lag: {MachineAllocation: 44s, MachineClass: 23s, Node: 23s}}
- {class: {name: one, revision: v2}}
- {edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {after: 29s}
- {after: 3m9s, edit: {capacity: {cpu: "20"}}}
- {after: 15m}
