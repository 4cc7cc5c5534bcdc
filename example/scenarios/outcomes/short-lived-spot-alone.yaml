description: In a pool of one, every host of the cheapest spot offering is evicted after 70 minutes. Within three rounds the pool buys one that costs 5% more.
classes:
- name: general
  offerings:
  - {name: fleeting, zone: a, spot: true, price: "0.100", evictAfter: 70m}
  - {name: steady, zone: b, spot: true, price: "0.105"}
pool:
  replicas: 1
  classes: [{name: general}]
  placement: {spot: {percent: 100, fallback: false}}
crossplane: {maxIdle: 2m}
steps:
- {at: 5h, expect: {ready: 1, machines: [{offering: steady, count: 1}], launches: [{offering: fleeting, count: "1..3"}]}}
- mark: true
- {at: 12h, note: It stays there, expect: {lowestReady: 1, launched: 0}}
