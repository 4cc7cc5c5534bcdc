description: The Node that runs a drain's pod dies. Its Job never gets as far as Failed, and the drain is tried again elsewhere.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
  repair: {conditions: []}
steps:
- settle: 30m
- mark: true
- label: {machines: [1], set: {drains: here}}
- editInput: {drainJob: {nodeSelector: {drains: here}}}
- break: {fault: DrainBlocked, machines: [0]}
- annotate: {machines: [0], with: remove-first}
- scale: 2
- {after: 1m, break: {fault: Dead, machines: [1]}}
- mend: {fault: DrainBlocked, machines: [0]}
- label: {machines: [2], set: {drains: here}}
- {after: 5m, expect: {drains: 1, released: 0}}
- {until: {drains: 2, released: 1}, within: 3m}
