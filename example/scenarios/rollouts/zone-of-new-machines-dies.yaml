description: An image that kills a whole zone at one age looks like an outage. The rollout holds still, and then halts.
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
    maxSurge: 3
    rollout: {by: topology.kubernetes.io/zone}
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- until: {machines: [{zone: a, revision: v1, count: 0}]}
- break: {fault: Dead, zone: a}
- {after: 50m, expect: {machines: [{zone: c, revision: v1, count: 3}]}}
- {after: 1h, expect: {machines: [{zone: c, revision: v1, count: 3}], conditions: {MachinesUpToDate: {reason: RolloutHalted}}}}
