description: A pool of fixed size gives up its empty machine, not its newest, and its rollout passes over a protected pod.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.52"}
pool: {replicas: 1, classes: [{name: general}]}
steps:
- workloadController: true
- settle: 1h
- pods: {name: first, count: 1, cpu: 6}
- {after: 1m, scale: 2}
- settle: 1h
- pods: {name: training, count: 1, cpu: 6, protected: true}
- {after: 1m, scale: 3}
- settle: 1h
- pods: {name: last, count: 1, cpu: 6}
- {after: 1m, pods: {name: first, count: 0}}
- {after: 2m, scale: 2}
- settle: 1h
- expect: {machines: [{machines: [1, 2], count: 2}], pendingPods: 0}
- class: {name: general, revision: v2}
- settle: 2h
- expect: {machines: [{machines: [1], count: 1}, {revision: v2, count: 1}], conditions: {MachinesUpToDate: {reason: DoNotDisrupt}}}
- pods: {name: training, count: 0}
- {until: {machines: [{revision: v2, count: 2}], hosts: 2}, within: 30m}
