description: A relaxed spread buys elsewhere while a zone is sold out, and rebalances within the budget once it has stock.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.39"}
  - {zone: c, price: "0.40", stock: 0}
pool:
  replicas: 9
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
steps:
- until: {ready: 9}
  within: 15m
- expect:
    machines: [{zone: a, phase: Ready, count: 5}, {zone: b, phase: Ready, count: 4}]
    conditions: {CapacityAvailable: {status: True, reason: SpreadRelaxed, message: c has 0}}

# Probes into the zone fail, at growing intervals, and cost no healthy machine.
- mark: true
- after: 3h
  expect: {lowestReady: 9, drains: 0, failedLaunches: "3..6", peakMachines: 10}

- mark: true
- {note: Zone c has stock again, offerings: {zone: c, set: {stock: null}}}
- until: {ready: 9, hosts: 9, skew: {topology.kubernetes.io/zone: 0}}
  within: 5h
- settle: 1h
- expect:
    launched: 3
    lowestReady: 9
    peakHosts: 10
    conditions: {CapacityAvailable: {status: True, reason: Available}}
