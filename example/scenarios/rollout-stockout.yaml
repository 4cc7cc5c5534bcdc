description: With nothing to buy, a rollout gives up no machine, even where maxUnavailable would allow it.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
  disruption: {maxUnavailable: 2}
steps:
- settle: 30m
- mark: true
- offerings: {set: {stock: 4}}
- class: {name: general, revision: v2}
- after: 1h
  expect: {drains: 0, lowestReady: 4, failedLaunches: 2..5, conditions: {MachinesUpToDate: {reason: RolloutBlocked, message: InsufficientCapacity}}}
- offerings: {set: {stock: null}}
- {until: {machines: [{revision: v2, phase: Ready, count: 4}], hosts: 4}, within: 2h}
- expect: {lowestReady: ">=2", peakHosts: 5}
