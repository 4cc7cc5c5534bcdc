description: An operation waits for its window, for paused and for do-not-disrupt. A Node that someone else cordoned stays so.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
  disruption:
    windows: [{schedule: 0 1 * * *, duration: 4h}]
steps:
- settle: 30m
- mark: true
- annotate: {machines: [3], with: do-not-disrupt}
- edit: {operations: [{id: kernel, kind: HostSoftReboot}]}
- {at: 59m50s, expect: {drains: 0, status: {operations: [{phase: Waiting, message: "~2030-01-07T01:00:00Z"}]}}}
- {until: {drains: 1}, within: 1m}
- edit: {disruption: {paused: true}}
- after: 30m
  note: What had started has finished
  expect: {ran: {HostSoftReboot: 1}, cordoned: 0, status: {operations: [{phase: Waiting, completed: 1, message: ~paused}]}}
- edit: {disruption: {paused: false}}
- {after: 30m, expect: {ran: {HostSoftReboot: 3}, status: {operations: [{phase: Waiting, pending: 1, message: ~do-not-disrupt}]}}}
- break: {fault: DrainedByHand, machines: [3]}
- annotate: {machines: [3], with: do-not-disrupt, remove: true}
- {after: 30m, expect: {ran: {HostSoftReboot: 4}, cordoned: 1, status: {operations: [{phase: Complete}]}}}
