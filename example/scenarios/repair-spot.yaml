description: A silent spot host is replaced without a reboot.
classes:
- name: general
  offerings: [{zone: a, spot: true, price: "0.12"}]
pool:
  replicas: 4
  classes: [{name: general}]
  placement: {spot: {percent: 100, fallback: false}}
steps:
- settle: 30m
- mark: true
- break: {fault: Evicted, machines: [2]}
- {until: {launched: 1}, within: 11m}
- expect: {operations: 0}
- settle: 30m
- expect:
    {ready: 4, allocations: 4, nodes: 4, launched: 1,
     events: [{reason: MachineLeaving, message: Evicted, count: 1}, {reason: MachineRebooting, count: 0}]}
