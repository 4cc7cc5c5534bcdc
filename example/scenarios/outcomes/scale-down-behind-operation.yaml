description: A scale-down takes a machine on which an operation's drain is blocked, and the operation then finishes on the rest.
classes:
- name: general
  offerings: [{zone: a, price: "0.40"}]
pool: {replicas: 4, classes: [{name: general}], disruption: {drain: {forceAfter: 30m}}}
steps:
- settle: 1h
- mark: true
- break: {fault: DrainBlocked, machines: [0]}
- edit: {operations: [{id: a, kind: HostSoftReboot}]}
- {after: 1h, expect: {machines: [{machines: [0], phase: Operating, count: 1}], released: 0}}
- annotate: {machines: [0], with: remove-first}
- scale: 3
- {until: {machines: [{machines: [0], count: 0}]}, within: 40m}
- after: 1h
  expect: {ready: 3, hosts: 3, launched: 0, released: 1, ran: {HostSoftReboot: 3}, status: {operations: [{id: a, phase: Complete}]}}

- {note: An empty pool need not wait for the operation either, break: {fault: DrainBlocked}}
- edit: {operations: [{id: b, kind: HostSoftReboot}]}
- {after: 20m, scale: 0}
- {until: {hosts: 0}, within: 40m}
