description: A slow reboot keeps its long timeout when its entry is removed, so that repair does not cut it short.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
cloud: {latency: {reboot: 40m}}
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- edit: {operations: [{id: firmware, kind: HostSoftReboot, timeout: 2h}]}
- {after: 5m, edit: {operations: null}}
- settle: 2h
- expect: {ran: {HostSoftReboot: 1, HostHardReboot: 0}, cordoned: 0, events: [{reason: OperationFailed, count: 0}]}
