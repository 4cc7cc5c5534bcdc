description: A drained annotation that is left from an earlier drain releases nothing. The next drain is asked for, and answered as ever.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 2
  classes: [{name: general}]
  disruption: {drain: {mode: External}}
steps:
- settle: 30m
- mark: true
- annotate: {with: drained}
- scale: 1
- {after: 1h, expect: {released: 0, conditions: {NeedsOperator: {status: True, reason: AwaitingExternalDrain}}}}
- drainer: true
- {until: {hosts: 1}, within: 5m}
