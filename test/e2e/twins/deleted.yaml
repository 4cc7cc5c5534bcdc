description: An allocation that someone deletes is drained, released and replaced.
classes:
- {name: twin-deleted, offerings: [{zone: a, price: "0.40"}]}
pool:
  replicas: 2
  classes: [{name: twin-deleted}]
steps:
- settle: 30m
- delete: {machines: [0], object: Allocation}
- settle: 30m
- expect: {hosts: 2, nodes: 2, launched: 3, drains: 1}
