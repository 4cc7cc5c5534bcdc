description: Consolidation does not return to spot whose hosts keep being evicted.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.1000", spot: true, instanceType: xx, name: xx-a-s, evictAfter: 70m}
  - {zone: b, price: "0.1000", spot: true, instanceType: xx, name: xx-b-s, evictAfter: 70m}
  - {zone: c, price: "0.1000", spot: true, instanceType: xx, name: xx-c-s, evictAfter: 70m}
  - {zone: a, price: "0.1050", spot: true, instanceType: yy, name: yy-a-s}
  - {zone: b, price: "0.1050", spot: true, instanceType: yy, name: yy-b-s}
  - {zone: c, price: "0.1050", spot: true, instanceType: yy, name: yy-c-s}
  - {zone: a, price: "0.4000"}
pool:
  replicas: 3
  placement:
    spot: {percent: 100, fallback: true}
    spread:
    - {topologyKey: topology.kubernetes.io/zone}
    consolidation: {minSavingsPercent: 3}
  classes:
  - {name: g}
steps:
- {at: 5h, mark: true}
- at: 17h
  expect: {launched: <=3}
crossplane: {maxIdle: 5m}
