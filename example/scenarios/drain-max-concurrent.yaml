description: With drain.maxConcurrent, no more Nodes are drained at once, however long one is blocked.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
  disruption: {drain: {maxConcurrent: 2}}
steps:
- settle: 30m
- mark: true
- break: {fault: DrainBlocked}
- scale: 0
- after: 30m
  expect: {cordoned: 2, released: 0, conditions: {NeedsOperator: {reason: DrainBlocked}}}
- heal: true
- {until: {hosts: 0}, within: 10m}
