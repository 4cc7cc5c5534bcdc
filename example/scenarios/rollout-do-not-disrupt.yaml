description: do-not-disrupt, on an allocation or its Node, holds a machine back from rollouts, and puts it last in a scale-down.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- annotate: {machines: [0], with: do-not-disrupt}
- annotate: {machines: [3], with: do-not-disrupt, object: Node}
- mark: true
- class: {name: general, revision: v2}
- settle: 1h
- expect:
    launched: 2
    machines: [{machines: [0, 3], phase: Ready, count: 2}]
    conditions: {MachinesUpToDate: {status: False, reason: DoNotDisrupt}, Ready: {status: True}}
- scale: 2
- settle: 30m
- expect: {hosts: 2, machines: [{machines: [0, 3], phase: Ready, count: 2}]}
- mark: true
- annotate: {machines: [3], with: do-not-disrupt, object: Node, remove: true}
- settle: 1h
- expect: {launched: 1, machines: [{machines: [0], count: 1}, {revision: v2, count: 1}], lowestReady: 2}
- {note: The last machine goes all the same, scale: 0}
- settle: 30m
- expect: {hosts: 0}
