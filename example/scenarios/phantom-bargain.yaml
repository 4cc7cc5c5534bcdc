description: An offering 30% cheaper is listed as available, and every launch of it fails. No healthy machine goes, and attempts back off.
classes:
- name: general
  offerings:
  - {name: usual, zone: a, price: "0.40"}
  - {name: bargain, zone: b, price: "0.28", unavailable: true}
pool:
  replicas: 6
  classes: [{name: general}]
  placement:
    consolidation: {minSavingsPercent: 15}
  disruption: {maxSurge: 2, maxUnavailable: 1}
steps:
- settle: 30m
- mark: true
- {note: The bargain is listed, offerings: {name: bargain, set: {unavailable: false, fail: InsufficientCapacity}}}
# Two launches at first, then one after 5, 10, 20, 40, 80 and 160 minutes.
- after: 6h
  expect: {lowestReady: 6, drains: 0, failedLaunches: 8}

# From then on, one every four hours.
- mark: true
- after: 18h
  expect: {lowestReady: 6, drains: 0, failedLaunches: "4..5", machines: [{machines: [0, 1, 2, 3, 4, 5], phase: Ready, count: 6}]}

- mark: true
- {note: The bargain becomes real, offerings: {name: bargain, set: {fail: null}}}
- until: {hosts: 6, machines: [{offering: bargain, phase: Ready, count: 6}]}
  within: 5h
- expect: {lowestReady: 6, launched: 6, hourlyCost: 1.68}
