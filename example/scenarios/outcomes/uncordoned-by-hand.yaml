description: Someone uncordons a Node in the middle of its drain. It is drained again before its host is released.
classes:
- name: general
  offerings: [{zone: a, price: "0.40"}]
pool: {replicas: 3, classes: [{name: general}]}
cloud: {latency: {drain: 2m}}
steps:
- settle: 1h
- mark: true
- scale: 2
- until: {cordoned: 1}
- {after: 30s, break: {fault: UncordonedByHand, phase: Draining}}
- {after: 20m, expect: {drains: 2, released: 1, hosts: 2, ready: 2}}
