description: An operation rests between one machine and the next.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
pool:
  replicas: 3
  classes: [{name: prod}]
steps:
- settle: 2h
- mark: true
- edit: {operations: [{id: kernel, kind: HostSoftReboot, pause: 30m}]}
- {after: 25m, expect: {ran: {HostSoftReboot: 1}, ready: 3, status: {operations: [{phase: Waiting, completed: 1}]}}}
- {after: 25m, expect: {ran: {HostSoftReboot: 2}}}
- settle: 2h
- expect: {ran: {HostSoftReboot: 3}, status: {operations: [{phase: Complete}]}}
