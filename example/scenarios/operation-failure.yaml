description: An operation stops at its first failure. Raising attempt resumes it, and repeats no machine that had finished.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: FailsOperations, machines: [2]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot}]}
- after: 2h
  expect:
    ran: {HostSoftReboot: 3}
    cordoned: 0
    status: {operations: [{id: kernel, phase: Failed, completed: 2, pending: 3, message: "~-2: "}]}
    conditions: {OperationsComplete: {status: False, reason: OperationFailed, message: raise attempt}}
    events: [{reason: OperationFailed, warning: true, count: 1}]

- mark: true
- edit: {operations: [{id: kernel, kind: HostSoftReboot, attempt: 1}]}
- {after: 1h, note: It fails there again, expect: {ran: {HostSoftReboot: 1}, status: {operations: [{phase: Failed, completed: 2}]}}}

- mark: true
- mend: {fault: FailsOperations, machines: [2]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, attempt: 2}]}
- settle: 1h
- expect:
    {ran: {HostSoftReboot: 3}, mostRuns: 1, lowestReady: 4, cordoned: 0, operations: 0,
     status: {operations: [{phase: Complete, completed: 5}]}}
