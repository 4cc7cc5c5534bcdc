description: When the last Nodes leave and the drain pod has nowhere to run, a condition says how to go on.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 2
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: NoSystemNode}
- scale: 0
- {after: 1h, expect: {released: 0, conditions: {NeedsOperator: {status: True, reason: DrainCannotStart, message: mode None}}}}
- edit: {disruption: {drain: {mode: None}}}
- {until: {hosts: 0, allocations: 0, nodes: 0, jobs: 0}, within: 10m}
