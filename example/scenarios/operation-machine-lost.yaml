description: An operation that kills a host stops, even if someone removes that machine before the timeout.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- break: {fault: DiesOnReboot}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, timeout: 30m}]}
- {after: 10m, delete: {machines: [0], object: Allocation}}
- after: 1h
  expect:
    ready: 4
    ran: {HostSoftReboot: 1}
    status: {operations: [{phase: Failed, message: ~was lost (Deleted)}]}
