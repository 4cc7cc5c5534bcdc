description: Pausing lets the replacement that has started finish. Repair, scaling and the replace annotation go on.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- class: {name: general, revision: v2}
- until: {launched: 1}
- edit: {disruption: {paused: true}}
- after: 1h
  expect: {launched: 1, released: 1, hosts: 5, conditions: {MachinesUpToDate: {status: False, reason: Paused}}}
- annotate: {revision: v1, first: 1, with: replace}
- {after: 30m, expect: {launched: 2, released: 2, lowestReady: 5}}
- break: {fault: Dead, revision: v1, first: 1}
- {after: 1h, expect: {launched: 3, released: 3, ready: 5}}
- scale: 4
- {after: 30m, note: An outdated machine went, expect: {hosts: 4, machines: [{revision: v1, count: 1}]}}
- edit: {disruption: {paused: false}}
- settle: 1h
- expect: {machines: [{revision: v2, count: 4}], launched: 4}
