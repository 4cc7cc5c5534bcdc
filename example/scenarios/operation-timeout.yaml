description: An operation stops when nobody picks it up, or when the Node does not return. Repair then takes the dead machine.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: IgnoresOperations, machines: [0]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, timeout: 15m}]}
- {after: 15m, expect: {drains: 1, status: {operations: [{phase: Running}]}}}
- {until: {status: {operations: [{phase: Failed, message: ~nothing picked up}]}}, within: 2m}
- {until: {cordoned: 0, operations: 0}, within: 10m}
- mend: {fault: IgnoresOperations, machines: [0]}
- {after: 10m, note: The abandoned operation does not strike late, expect: {mostRuns: 0, drains: 1}}

- mark: true
- break: {fault: DiesOnReboot, machines: [1]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, timeout: 15m, attempt: 1}]}
- until: {status: {operations: [{phase: Failed, message: ~not ready again}]}}
- expect: {ran: {HostSoftReboot: 2, HostHardReboot: 0}}
- after: 1h
  expect: {ready: 5, launched: 1, ran: {HostSoftReboot: 2}, lowestReady: 4, cordoned: 0, status: {operations: [{phase: Failed}]}}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, timeout: 15m, attempt: 2}]}
- settle: 1h
- expect: {ran: {HostSoftReboot: 5}, status: {operations: [{phase: Complete, completed: 4}]}}
