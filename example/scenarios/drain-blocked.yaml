description: A disruption budget holds a release back, and the pool says so, until the budget gives way or forceAfter has passed.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: DrainBlocked, machines: [0, 1]}
- annotate: {machines: [0], with: remove-first}
- scale: 2
- after: 2h
  expect: {released: 0, drains: ">=5", jobs: "<=3", conditions: {NeedsOperator: {status: True, reason: DrainBlocked}, Ready: {status: True}}}
- mend: {fault: DrainBlocked, machines: [0]}
- {until: {hosts: 2, conditions: {NeedsOperator: {status: False}}}, within: 5m}

- mark: true
- annotate: {machines: [1], with: remove-first}
- edit: {replicas: 1, disruption: {drain: {forceAfter: 30m}}}
- {after: 30m, expect: {released: 0}}
- {until: {released: 1}, within: 1m}
- settle: 30m
- expect: {hosts: 1, nodes: 1, jobs: 0}
