description: An operation waits for a blocked drain whatever forceAfter says, and goes on once it is told not to drain.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
  disruption: {drain: {forceAfter: 15m}}
steps:
- settle: 30m
- break: {fault: DrainBlocked, machines: [0]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot}]}
- {after: 1h, expect: {ran: {HostSoftReboot: 0}, conditions: {NeedsOperator: {reason: DrainBlocked, message: set drain to false}}}}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, drain: false}]}
- {until: {ran: {HostSoftReboot: 3}, ready: 3, cordoned: 0}, within: 1h}
