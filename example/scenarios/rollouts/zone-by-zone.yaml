description: Each zone is finished before the next is touched. The spread holds, and each machine is replaced once.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.40"}
  - {zone: c, price: "0.42"}
pool:
  replicas: 9
  classes: [{name: prod}]
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
  disruption:
    maxSurge: 5
    rollout: {by: topology.kubernetes.io/zone}
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- until: {launches: [{zone: b, count: ">=1"}]}
- expect: {machines: [{zone: a, revision: v1, phase: Ready, count: 0}, {zone: c, revision: v2, count: 0}], status: {rollout: {domain: b}}}
- until: {launches: [{zone: c, count: ">=1"}]}
- expect: {machines: [{zone: b, revision: v1, phase: Ready, count: 0}, {zone: c, revision: v1, count: 3}]}
- settle: 2h
- expect: {launched: 9, lowestReady: 9, skew: {topology.kubernetes.io/zone: 0}, machines: [{revision: v2, count: 9}]}
