description: A pool that fills its quota evens out its spread by releasing first.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.4000"}
  - {zone: b, price: "0.4000"}
  - {zone: c, price: "0.4000", unavailable: true}
  quota: 6
pool:
  replicas: 6
  disruption: {maxUnavailable: 1}
  placement:
    spread:
    - {topologyKey: topology.kubernetes.io/zone}
  classes:
  - {name: g}
steps:
- {settle: 1h}
- offerings:
    zone: c
    set: {unavailable: false}
- after: 4h
  expect:
    skew: {topology.kubernetes.io/zone: <=1}
