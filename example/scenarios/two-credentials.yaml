description: While two credentials match, a release would fail for good. Nothing is drained or released until one does.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- credentials: {count: 2}
- {after: 10s, scale: 1}
- after: 1h
  expect: {drains: 0, released: 0, ready: 3, conditions: {NeedsOperator: {status: True, reason: CannotRelease, message: delete the others}}}
- credentials: {count: 1}
- settle: 30m
- expect: {released: 2, launched: 0, hosts: 1, conditions: {NeedsOperator: {status: False}}}
