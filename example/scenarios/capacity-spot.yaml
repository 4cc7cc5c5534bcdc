description: A pool of capacity keeps its spread and spot share, recovers from evictions, and then rests.
classes:
- name: general
  offerings:
  - {zone: a, cpu: 8, price: "0.38"}
  - {zone: a, cpu: 16, price: "0.25", spot: true}
  - {zone: b, cpu: 16, price: "0.74"}
  - {zone: b, cpu: 8, price: "0.13", spot: true}
  - {zone: c, cpu: 8, price: "0.40"}
  - {zone: c, cpu: 32, price: "0.55", spot: true}
pool:
  capacity: {cpu: "256", memory: 1Ti}
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
    spot: {percent: 50, onDemandBase: 1, fallback: true}
    consolidation: {minSavingsPercent: 15}
steps:
- settle: 1h
- expect:
    released: 0
    capacity: {cpu: "256..263"}
    # The skew is within one largest machine, in CPUs: 96, 96 and 64.
    machines: [{zone: a, count: 8}, {zone: b, count: 6}, {zone: c, count: 2}]
    conditions: {CapacityAvailable: {reason: Available}}

- break: {fault: Evicted, spot: true, first: 3}
- {after: 3h, settle: 1h}
- expect:
    capacity: {cpu: "256..287"}
    conditions: {CapacityAvailable: {reason: Available}}

- mark: true
- {after: 3h, expect: {launched: 0, released: 0}}
