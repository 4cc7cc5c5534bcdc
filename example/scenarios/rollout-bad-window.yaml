description: A schedule or zone that cannot be read blocks rollouts and operations, and says why. Scaling and repair go on.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- edit:
    disruption: {windows: [{schedule: "* * * * *", duration: 1h, timeZone: America/Chigago}]}
    operations: [{id: kernel, kind: HostSoftReboot}]
    template: {node: {labels: {team: batch}}}
- after: 30m
  expect:
    launched: 0
    drains: 0
    conditions:
      MachinesUpToDate: {reason: InvalidWindow, message: America/Chigago}
      NeedsOperator: {status: True, reason: InvalidWindow}
      OperationsComplete: {reason: OperationWaiting, message: "windows[0]"}
- edit: {replicas: 4, disruption: {windows: [{schedule: 0 25 * * *, duration: 1h}]}}
- break: {fault: Hung, machines: [0]}
- after: 30m
  expect:
    {ready: 4, launched: 1, drains: 0, ran: {HostHardReboot: 1, HostSoftReboot: 0},
     conditions: {MachinesUpToDate: {reason: InvalidWindow, message: 0 25 * * *}}}
- edit: {disruption: {windows: null}}
- settle: 2h
- expect: {machines: [{labels: {team: batch}, count: 4}], conditions: {NeedsOperator: {status: False}, OperationsComplete: {status: True}}}
