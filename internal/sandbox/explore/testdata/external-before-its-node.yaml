description: One run of passes gives a machine up before it has a Node, and so with no wait. Its answer must stand all the same.
seed: 3784
crossplane:
  maxIdle: 2m
cloud:
  latency: {join: 1s}
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {cpu: 9}
pool:
  capacity: {cpu: "26"}
  classes: [{matchLabels: {tier: general}}]
  disruption: {drain: {mode: External}}
steps:
- {drainer: true}
- {lag: {MachineAllocation: 34s, MachinePool: 1m, Node: 1m}}
- {edit: {capacity: {cpu: "35"}}}
- {after: 27s, edit: {capacity: {cpu: "9"}}}
- {after: 52s, edit: {capacity: null, replicas: 0}}
- {after: 28s}
- {after: 1m26s}
- {edit: {replicas: 2}}
- {after: 3m35s}
