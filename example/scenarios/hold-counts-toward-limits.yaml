description: A held machine counts toward the platform's limit. abandon frees its place, and does nothing to a healthy machine.
classes:
- name: general
  fail: ReleaseFailed
  offerings: [{zone: a, price: "0.38"}]
input:
  limits: {maxReplicas: 3}
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- annotate: {machines: [0], with: remove-first}
- scale: 2
- until: {conditions: {NeedsOperator: {reason: ReleaseFailed}}}
- scale: 3
- annotate: {machines: [1], with: abandon}
- {after: 30m, expect: {launched: 0, ready: 2, allocations: 3, conditions: {CapacityAvailable: {status: False, reason: LimitReached}}}}
- break: {fault: RemovedByHand, machines: [0]}
- annotate: {machines: [0], with: abandon}
- settle: 30m
- expect: {launched: 1, ready: 3, peakHosts: 3, machines: [{machines: [1], phase: Ready, count: 1}]}
