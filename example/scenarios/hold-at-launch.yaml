description: A launch that ends in a hold stays desired and is replaced. The pool asks for an operator until it is abandoned.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.30", fail: OwnershipUnknown}
  - {zone: b, price: "0.31", fail: SnapshotMissing}
  - {zone: c, price: "0.32", fail: MachineMissing}
  - {zone: d, price: "0.33", fail: AllocateOperationMissing}
  - {zone: e, price: "0.34", fail: BeginOutcomeUnknown}
  - {zone: f, price: "0.38"}
pool:
  replicas: 1
  classes: [{name: general}]
steps:
- {until: {ready: 1, machines: [{zone: f, count: 1}]}, within: 45m}
- settle: 30m
- expect:
    launched: 6
    conditions: {Ready: {status: True}, NeedsOperator: {status: True, message: abandon}}
    status:
      replicas: 1
      terminatingReplicas: 5
      machines:
      - {phase: Held, reason: OwnershipUnknown}
      - {phase: Held, reason: SnapshotMissing}
      - {phase: Held, reason: MachineMissing}
      - {phase: Held, reason: AllocateOperationMissing}
      - {phase: Held, reason: BeginOutcomeUnknown}
- mark: true
- {after: 2h, expect: {allocations: 6, writes: 0, events: [{count: 0}]}}

- {note: An operator deletes the hosts, break: {fault: RemovedByHand, phase: Held}}
- annotate: {phase: Held, with: abandon}
- settle: 30m
- expect: {allocations: 1, hosts: 1, leaked: 0, launched: 0, conditions: {NeedsOperator: {status: False}}}
