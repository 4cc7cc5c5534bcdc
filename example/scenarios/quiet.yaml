description: A settled pool writes nothing in a hundred passes. With every watch event dropped, the TTL alone carries it on.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.38"}
  - {zone: c, price: "0.38"}
pool:
  replicas: 6
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
  disruption: {minReady: 30s, maxAge: 720h}
  operations: [{id: first, kind: NodeReboot}]
steps:
- settle: 2h
- mark: true
- {after: 2h, expect: {passes: ">=100", writes: 0, events: [{count: 0}], ready: 6}}

- dropEvents: true
- scale: 9
- {until: {ready: 9, status: {readyReplicas: 9}}, within: 6m}
- mark: true
- class: {name: general, revision: v2}
- break: {fault: Hung, machines: [8]}
- settle: 3h
- expect: {machines: [{revision: v2, phase: Ready, count: 9}], allocations: 9, nodes: 9, jobs: 0, lowestReady: 8, peakHosts: 10}
- mark: true
- {after: 1h, expect: {writes: 0, events: [{count: 0}]}}
