description: A swap that must release first finds spot listed but sold out. The pool buys the machine back, and tries less and less often.
classes:
- name: general
  offerings:
  - {name: od, zone: a, price: "0.40"}
  - {name: spot, zone: a, price: "0.10", spot: true, unavailable: true}
pool:
  replicas: 6
  classes: [{name: general}]
  disruption: {maxSurge: 0, maxUnavailable: 1}
  placement: {spot: {percent: 100, fallback: true}}
crossplane: {maxIdle: 5m}
steps:
- settle: 1h
- mark: true
- offerings: {spot: true, set: {unavailable: false, stock: 0}}
# Waits that double from five minutes allow seven tries in six hours, and two in the next six.
- {after: 6h, expect: {drains: "1..7", lowestReady: 5, peakHosts: 6}}
- mark: true
- {after: 6h, expect: {drains: "<=2", lowestReady: ">=5"}}
- {until: {ready: 6}, within: 15m}
- offerings: {spot: true, set: {stock: null}}
- {until: {ready: 6, machines: [{spot: true, count: 6}]}, within: 6h}
- expect: {lowestReady: 5, peakHosts: 6}
