description: While disruption is paused, a scale-down first takes back the machines that growth added, and then outdated ones.
classes:
- name: general
  offerings: [{zone: a, price: "0.40"}]
pool: {replicas: 4, classes: [{name: general}], disruption: {paused: true}}
steps:
- settle: 1h
- class: {name: general, revision: v2}
- mark: true
- {after: 5m, scale: 8}
- {after: 20m, expect: {ready: 8, machines: [{revision: v2, count: 4}]}}
- scale: 6
- {after: 20m, expect: {machines: [{revision: v1, count: 4}, {revision: v2, count: 2}]}}
- scale: 4
- {after: 20m, expect: {machines: [{revision: v1, count: 4}], hosts: 4}}
- scale: 6
- {after: 20m, scale: 3}
- after: 20m
  expect:
    {machines: [{revision: v1, count: 3}], hosts: 3, launched: 6, lowestReady: 3,
     conditions: {MachinesUpToDate: {status: False, reason: Paused}}}
