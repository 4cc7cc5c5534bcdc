description: A zone has only dear spot, and the spread has room for on-demand machines elsewhere.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.2300", cpu: 4}
  - {zone: b, price: "0.2300", cpu: 4}
  - {zone: c, price: "1.4000", spot: true, cpu: 64}
pool:
  replicas: 4
  placement:
    spot: {percent: 100, fallback: true}
    spread:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 3}
  classes:
  - {name: g}
steps:
- at: 1h
  expect: {ready: 4, hourlyCost: <=0.92}
