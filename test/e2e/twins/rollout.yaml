description: A new host image replaces each machine but the protected one.
classes:
- {name: twin-rollout, offerings: [{zone: a, price: "0.40"}]}
pool:
  replicas: 3
  classes: [{name: twin-rollout}]
steps:
- settle: 30m
- annotate: {machines: [1], with: do-not-disrupt}
- after: 10s
- class: {name: twin-rollout, revision: v2}
- settle: 1h
- expect:
    machines: [{revision: v2, count: 2}, {machines: [1], count: 1}]
    conditions: {MachinesUpToDate: {reason: DoNotDisrupt}}
