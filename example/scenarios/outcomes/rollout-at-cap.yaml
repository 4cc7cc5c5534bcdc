description: A pool that fills its cap rolls by maxUnavailable, keeps its spread, and replaces each machine once.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.30"}
  - {zone: b, price: "0.40"}
  - {zone: c, price: "0.40"}
pool:
  replicas: 9
  classes: [{name: general}]
  disruption: {maxUnavailable: 1}
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
    maxHourlyCost: {amount: "3.30", currency: USD}   # all that the pool costs
steps:
- settle: 1h
- expect: {ready: 9, hourlyCost: "3.3"}
- mark: true
- class: {name: general, revision: v2}
- {until: {ready: 9, machines: [{revision: v2, count: 9}]}, within: 2h}
- expect: {skew: {topology.kubernetes.io/zone: 0}}
- {after: 1h, expect: {ready: 9, launched: 9, released: 9, lowestReady: 8, peakHourlyCost: "<=3.3"}}
