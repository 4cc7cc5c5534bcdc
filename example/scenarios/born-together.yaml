description: Thirty machines start together, with maxAge seven days. They go over the last tenth of that, two at most at a time.
crossplane: {maxIdle: 1h}
cloud:
  offeringTTL: 6h
  latency: {launch: 15s}
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 30
  classes: [{name: general}]
  disruption: {maxAge: 168h, maxSurge: 2}
steps:
- {at: 1m, expect: {allocations: 30}}
- settle: 30m
- mark: true
- {at: 6d7h, expect: {launched: 0, conditions: {MachinesUpToDate: {status: True}}}}
- {at: 6d13h, expect: {launched: 3..18}}
- {note: The function restarts, functionDown: true, for: 2m}
- {at: 6d19h, expect: {launched: 12..27}}
- at: 7d1h30m
  expect: {launched: 30, released: 30, ready: 30, peakDisrupted: 1..2, peakHosts: 31..32, lowestReady: 30}
- mark: true
- {at: 9d, note: Their successors are not due yet, expect: {launched: 0}}
