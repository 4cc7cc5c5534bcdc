description: A release that ends in a hold blocks no rollout, and stays on the bill until an operator has dealt with it.
classes:
- name: general
  offerings:
  - {zone: a, price: "1", fail: ReleaseFailed}
  - {zone: b, price: "1", fail: ReleaseConflict}
  - {zone: c, price: "1", fail: ReleaseOperationMissing}
pool:
  replicas: 3
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
steps:
- settle: 30m
- mark: true
- offerings: {set: {fail: null}}
- class: {name: general, revision: v2}
- settle: 1h
- expect:
    machines: [{revision: v2, phase: Ready, count: 3}]
    lowestReady: 3
    conditions: {Ready: {status: True}, MachinesUpToDate: {status: True}, NeedsOperator: {status: True}}
    status:
      hourlyCost: {amount: "6.00"}
      machines: [{phase: Held, reason: ReleaseFailed}, {phase: Held, reason: ProviderConflict}, {phase: Held, reason: ReleaseOperationMissing}]
- scale: 0
- {after: 1h, note: The pool does not pass for empty, expect: {allocations: 3, status: {replicas: 0, terminatingReplicas: 3}}}
- {note: An operator deletes the hosts, break: {fault: RemovedByHand, phase: Held}}
- annotate: {phase: Held, with: abandon}
- settle: 30m
- expect: {allocations: 0, hosts: 0, nodes: 0, status: {terminatingReplicas: 0}, conditions: {NeedsOperator: {status: False}}}
