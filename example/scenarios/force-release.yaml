description: force-release ends the wait for one blocked drain, and for no other.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: DrainBlocked}
- {note: A machine that stays is not released for it, annotate: {machines: [0], with: force-release}}
- {after: 10m, expect: {ready: 3, released: 0}}
- annotate: {machines: [0], with: force-release, remove: true}
- scale: 0
- {after: 30m, expect: {hosts: 3, conditions: {NeedsOperator: {reason: DrainBlocked}}}}
- annotate: {machines: [1], with: force-release}
- {after: 5m, expect: {hosts: 2, nodes: 2, released: 1, machines: [{machines: [0, 2], phase: Draining, count: 2}]}}
