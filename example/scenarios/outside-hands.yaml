description: An allocation that someone else deletes, fences or releases is released in full, and replaced.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- delete: {machines: [0], object: Allocation}
- settle: 30m
- delete: {machines: [1], object: Machine}
- settle: 30m
- expect: {drains: 2, launched: 2, hosts: 4}
- release: {machines: [2]}
- settle: 30m
- expect:
    {ready: 4, hosts: 4, nodes: 4, launched: 3, leaked: 0, machines: [{machines: [0, 1, 2], count: 0}],
     events: [{message: Deleted, count: 1}, {message: Fenced, count: 1}, {reason: MachineLeaving, message: Released, count: 1}]}
