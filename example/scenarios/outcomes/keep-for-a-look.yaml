description: A dead machine annotated do-not-repair is replaced but not touched, and the pool says what it costs.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- annotate: {machines: [0], with: do-not-repair}
- {after: 10m, note: It changes nothing while the machine is well, expect: {launched: 0, conditions: {NeedsOperator: {status: False}}}}
- break: {fault: Dead, machines: [0]}
- {until: {ready: 4, launched: 1}, within: 20m}
- after: 2h
  expect:
    {ready: 4, hosts: 5, hourlyCost: "1.9", launched: 1, released: 0, drains: 0, cordoned: 0, mostRuns: 0,
     status: {machines: [{phase: Held}]},
     conditions: {Ready: {status: True}, NeedsOperator: {status: True, reason: KeptForInspection, message: "0.38"}}}

- {note: The annotation works on a Node too and a kept machine uses no surge, annotate: {machines: [1], object: Node, with: do-not-repair}}
- break: {fault: Hung, machines: [1]}
- {after: 1h, expect: {ready: 4, hosts: 6, launched: 2, released: 0, drains: 0, mostRuns: 0}}

- annotate: {machines: [0], with: do-not-repair, remove: true}
- annotate: {machines: [1], object: Node, with: do-not-repair, remove: true}
- {after: 1h, expect: {ready: 4, hosts: 4, allocations: 4, launched: 2, conditions: {NeedsOperator: {status: False}}}}
