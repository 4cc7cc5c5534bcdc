description: A credential that is made again cannot release the hosts of the old one. They stay at work until an operator removes them.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- credentials: {count: 0}
- {after: 1m, credentials: {count: 1}}
- after: 1h
  expect:
    drains: 0
    launched: 0
    ready: 3
    conditions:
      NeedsOperator: {status: True, reason: CannotRelease, message: another UID}
      MachinesUpToDate: {status: False, reason: RolloutBlocked}
- {note: The pool can still grow and shrink, scale: 4}
- settle: 30m
- scale: 3
- settle: 30m
- expect: {launched: 1, released: 1, machines: [{machines: [0, 1, 2], phase: Ready, count: 3}]}

- break: {fault: DrainedByHand}
- break: {fault: RemovedByHand}
- annotate: {with: abandon}
- settle: 1h
- expect: {ready: 3, hosts: 3, nodes: 3, leaked: 0, conditions: {NeedsOperator: {status: False}, Settled: {status: True}}}
