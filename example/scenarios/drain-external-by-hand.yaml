description: An answer to a standing request releases the host, cordon or none. One whose Node was cordoned and then uncordoned does not.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
  disruption: {drain: {mode: External}}
steps:
- settle: 30m
- scale: 2
- {after: 1m, annotate: {phase: Draining, with: drained}}
- {until: {hosts: 2}, within: 90s}
- settle: 30m
- mark: true
- scale: 1
- {after: 1m, functionDown: true, for: 1m}
- break: {fault: DrainedByHand, phase: Draining}
- annotate: {phase: Draining, with: drained}
- {after: 10s, break: {fault: UncordonedByHand, phase: Draining}}
- {after: 5m, expect: {released: 0, conditions: {NeedsOperator: {status: True, reason: AwaitingExternalDrain}}}}
- break: {fault: DrainedByHand, phase: Draining}
- annotate: {phase: Draining, with: drained}
- {until: {hosts: 1}, within: 90s}
