description: No drain starts with a flag that would cut kubectl off from its cluster. The pool says so, and still grows and repairs.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- editInput: {drainJob: {extraArgs: [--request-timeout=30s]}}
- break: {fault: Dead, machines: [0]}
- {until: {released: 1, ready: 3}, within: 45m}
- scale: 2
- after: 30m
  expect: {drains: 0, released: 1, cordoned: 0, conditions: {NeedsOperator: {status: True, reason: DrainMisconfigured, message: --request-timeout}}}
- editInput: {drainJob: null}
- settle: 30m
- expect: {hosts: 2, conditions: {NeedsOperator: {status: False}}}
