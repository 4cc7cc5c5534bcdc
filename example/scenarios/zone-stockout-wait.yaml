description: A spread that waits leaves the pool short rather than lopsided, says which zone it waits for, and fills up later.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.39"}
  - {zone: c, price: "0.40", unavailable: true}
pool:
  replicas: 9
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: Wait}]
steps:
- settle: 30m
- expect:
    ready: 2
    launched: 2
    conditions:
      Ready: {status: False}
      CapacityAvailable: {status: False, reason: SpreadUnsatisfiable, message: waits for a machine in c}

- {note: Zone c has stock again, offerings: {zone: c, set: {unavailable: false}}}
- settle: 30m
- expect: {ready: 9, launched: 9, released: 0, skew: {topology.kubernetes.io/zone: 0}}
