description: With External drains, releases and operations wait for the drained annotation, and no Job is made.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
  disruption: {drain: {mode: External}}
steps:
- settle: 30m
- mark: true
- scale: 3
- {after: 1h, expect: {released: 0, conditions: {NeedsOperator: {status: True, reason: AwaitingExternalDrain}}}}
- drainer: true
- {until: {hosts: 3}, within: 5m}
- edit: {operations: [{id: kernel, kind: HostSoftReboot}]}
- settle: 1h
- expect: {ran: {HostSoftReboot: 3}, drains: 0, cordoned: 0, nodes: 3, lowestReady: 2, conditions: {NeedsOperator: {status: False}}}
