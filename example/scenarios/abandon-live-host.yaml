description: An abandoned machine leaves no Node behind, even while its host runs on.
classes:
- name: general
  offerings: [{zone: a, price: "0.38", fail: ReleaseFailed}]
pool:
  replicas: 2
  classes: [{name: general}]
steps:
- settle: 30m
- scale: 1
- until: {conditions: {NeedsOperator: {reason: ReleaseFailed}}}
- expect: {nodes: 2}
- annotate: {phase: Held, with: abandon}
- {until: {nodes: 1, conditions: {NeedsOperator: {status: False}}}, within: 1m}
- {after: 1h, expect: {nodes: 1, ready: 1}}
