description: Each machine reboots exactly once, although caches lag and Crossplane is killed between its writes.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- {lag: {MachinePool: 60s}, for: 10m}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 2}]}
- {after: 2m, stop: {afterWrites: 1, down: 1m}}
- {after: 9m, lag: {MachineOperation: 60s, Job: 60s}, for: 5m}
- {after: 1m, stop: {afterWrites: 2, down: 30s}}
- {after: 5m, lag: {MachineAllocation: 60s, Node: 60s}, for: 10m}
- {after: 1m, functionDown: true, for: 2m}
- settle: 2h
- expect: {ran: {HostSoftReboot: 6}, mostRuns: 1, lowestReady: 4, cordoned: 0, jobs: 0, operations: 0, launched: 0}
