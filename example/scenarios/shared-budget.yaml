description: A machine that is down for one cause counts against the limit of every other.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
  repair:
    conditions: [{type: Ready, status: Unknown, for: 30m}]
steps:
- settle: 30m
- mark: true
- break: {fault: Hung, machines: [5]}
- {after: 1m, edit: {operations: [{id: kernel, kind: HostSoftReboot}]}}
- {after: 25m, expect: {drains: 0, status: {operations: [{phase: Waiting, message: ~maxConcurrent}]}}}
- settle: 2h
- expect: {ran: {HostHardReboot: 1, HostSoftReboot: 6}, lowestReady: 5, peakDisrupted: 1}

- mark: true
- note: A rollout and an operation at once
  edit:
    template: {node: {labels: {team: batch}}}
    disruption: {maxSurge: 0, maxUnavailable: 1}
    operations: [{id: node, kind: NodeReboot}]
- settle: 3h
- expect: {machines: [{labels: {team: batch}, count: 6}], lowestReady: 5, peakHosts: 6, mostRuns: "<=1", cordoned: 0}

- mark: true
- edit: {operations: [{id: last, kind: HostSoftReboot}]}
- until: {cordoned: 1}
- {note: A scale-down during an operation, scale: 3}
- until: {hosts: 3}
- expect: {lowestReady: ">=2"}
- settle: 1h
- expect: {ready: 3, mostRuns: 1, lowestReady: 2, status: {operations: [{phase: Complete}]}}
