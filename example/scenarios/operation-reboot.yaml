description: A fleet reboot drains, reboots and uncordons each machine once, two at a time. Later machines are left out.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- edit: {operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 2}]}
- until: {ran: {HostSoftReboot: 2}}
- after: 1m
  expect:
    cordoned: 2
    status: {operations: [{id: kernel, phase: Running, running: 2, pending: 4}]}
    conditions: {Ready: {status: True}, OperationsComplete: {status: False, reason: OperationRunning}, MachinesHealthy: {status: True}}
- scale: 8
- settle: 1h
- expect:
    {ran: {HostSoftReboot: 6}, mostRuns: 1, drains: 6, peakDisrupted: 2, lowestReady: 4, ready: 8, cordoned: 0, jobs: 0, operations: 0,
     status: {operations: [{id: kernel, phase: Complete, completed: 6}]},
     events: [{warning: true, count: 0}]}

- mark: true
- {note: The entry is removed, edit: {operations: null}}
- {after: 10m, note: It is put back, edit: {operations: [{id: kernel, kind: HostSoftReboot}]}}
- {after: 30m, expect: {mostRuns: 0, drains: 0}}
- {note: A new id runs afresh, edit: {operations: [{id: kernel-2, kind: HostSoftReboot}]}}
- settle: 2h
- expect:
    {ran: {HostSoftReboot: 8}, mostRuns: 1, lowestReady: 7,
     events: [{reason: OperationStarted, count: 8}, {reason: OperationFinished, count: 8}]}
