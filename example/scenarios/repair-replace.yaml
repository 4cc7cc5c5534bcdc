description: A machine is replaced when its reboot does not help, fails, or is never picked up.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: Dead, machines: [0]}
- settle: 1h
- expect: {ready: 5, launched: 1, ran: {HostHardReboot: 1}, events: [{reason: MachineLeaving, message: a reboot did not help, warning: true, count: 1}]}

- mark: true
- break: {fault: FailsOperations, machines: [1]}
- break: {fault: Dead, machines: [1]}
- {until: {launched: 1}, within: 15m}
- settle: 1h
- expect: {ready: 5, launched: 1, ran: {HostHardReboot: 1}, events: [{reason: MachineLeaving, message: its reboot failed, count: 1}]}

- mark: true
- break: {fault: IgnoresOperations, machines: [2]}
- break: {fault: Hung, machines: [2]}
- {until: {launched: 1}, within: 17m}
- settle: 1h
- expect:
    {ready: 5, launched: 1, mostRuns: 0, events: [{reason: MachineLeaving, message: nothing picked up its reboot, count: 1}],
     machines: [{machines: [0, 1, 2], count: 0}], hosts: 5, nodes: 5, operations: 0, jobs: 0}
