description: A week of prices that wobble by 5% replaces nothing. A real cut then replaces each machine once.
crossplane: {maxIdle: 20m}
cloud: {offeringTTL: 3h}
classes:
- name: general
  offerings:
  - {name: a-one, instanceType: one, zone: a, price: "0.40"}
  - {name: a-two, instanceType: two, zone: a, price: "0.40"}
  - {name: b-one, instanceType: one, zone: b, price: "0.40"}
  - {name: b-two, instanceType: two, zone: b, price: "0.41"}
  - {name: b-three, instanceType: three, zone: b, price: "0.54"}
pool:
  replicas: 6
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
    consolidation: {minSavingsPercent: 15}
steps:
- priceNoise: {percent: 5, every: 1h}
- {at: 2h, mark: true}
- after: 7d
  expect: {launched: 0, released: 0, lowestReady: 6, events: [{count: 0}]}

- {note: One price halves, offerings: {name: b-three, set: {price: "0.27"}}}
- after: 1d
  expect:
    launched: 3
    lowestReady: 6
    peakHosts: 7
    machines: [{offering: b-three, count: 3}]
    skew: {topology.kubernetes.io/zone: 0}
