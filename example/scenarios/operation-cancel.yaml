description: Removing an entry, during a drain or during a reboot, starts nothing more and leaves no Node cordoned.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- edit: {operations: [{id: first, kind: HostSoftReboot, maxConcurrent: 2}]}
- until: {cordoned: 2}
- edit: {operations: null}
- settle: 30m
- expect: {mostRuns: 0, drains: 2, cordoned: 0, ready: 4, jobs: 0}

- mark: true
- edit: {operations: [{id: second, kind: HostSoftReboot}]}
- until: {ran: {HostSoftReboot: 1}}
- edit: {operations: null}
- {after: 1m50s, note: The Node stays cordoned while it reboots, expect: {cordoned: 1}}
- settle: 30m
- expect: {ran: {HostSoftReboot: 1}, drains: 1, cordoned: 0, ready: 4, jobs: 0, operations: 0, status: {operations: null}}

- mark: true
- break: {fault: DrainBlocked, machines: [0]}
- edit: {operations: [{id: third, kind: HostSoftReboot}]}
- {until: {cordoned: 1, conditions: {NeedsOperator: {reason: DrainBlocked}}}, within: 20m}
- edit: {operations: null}
- {until: {cordoned: 0, jobs: 0, conditions: {NeedsOperator: {status: False}}}, within: 15m}
- expect: {mostRuns: 0}
