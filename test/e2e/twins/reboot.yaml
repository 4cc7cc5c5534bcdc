description: An operation drains, reboots and uncordons each machine once.
classes:
- {name: twin-reboot, offerings: [{zone: a, price: "0.40"}]}
pool:
  replicas: 2
  classes: [{name: twin-reboot}]
steps:
- settle: 30m
- edit: {operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 2}]}
- settle: 1h
- expect: {ran: {HostSoftReboot: 2}, mostRuns: 1, cordoned: 0}
