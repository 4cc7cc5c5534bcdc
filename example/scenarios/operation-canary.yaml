description: A query can be corrected and widened under one id. No machine runs twice, and one outside the query holds nothing up.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
  repair: {conditions: []}
steps:
- settle: 30m
- label: {machines: [0], set: {canary: "yes"}}
- {break: {fault: BadCondition, condition: Ready=False, machines: [3]}}
- {after: 2m, edit: {operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 2, query: canary=yse}]}}
- {after: 2m, expect: {status: {operations: [{phase: Complete, message: no machine matched the query}]}}}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 2, query: canary=yes}]}
- {after: 20m, expect: {ran: {HostSoftReboot: 1}, status: {operations: [{phase: Complete, completed: 1}]}}}
- mend: {fault: BadCondition, condition: Ready=False, machines: [3]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 2}]}
- settle: 1h
- expect: {ran: {HostSoftReboot: 4}, mostRuns: 1, status: {operations: [{phase: Complete, completed: 4}]}}
