description: Losing one type of spot loses a third of the pool. With too few types on sale, the rest is spot that cannot be bought.
classes:
- name: general
  offerings:
  - {name: c5, instanceType: c5.2xlarge, zone: a, spot: true, price: "0.10"}
  - {name: m5, instanceType: m5.2xlarge, zone: a, spot: true, price: "0.12"}
  - {name: r5, instanceType: r5.2xlarge, zone: a, spot: true, price: "0.14"}
  - {name: on-demand, instanceType: m5.2xlarge, zone: a, price: "0.38"}
pool:
  replicas: 9
  classes: [{name: general}]
  placement:
    spot: {percent: 100, fallback: false, maxPercentPerType: 34}
steps:
- settle: 1h
- expect: {machines: [{offering: c5, count: 3}, {offering: m5, count: 3}, {offering: r5, count: 3}]}
- offerings: {name: c5, set: {unavailable: true}}
- mark: true
- break: {fault: Evicted, offering: c5}
- {after: 1h, expect: {ready: 6, lowestReady: 6, conditions: {CapacityAvailable: {reason: SpotUnavailable, message: maxPercentPerType}}}}
- edit: {placement: {spot: {fallback: true}}}
- {after: 15m, expect: {ready: 9, machines: [{spot: false, count: 3}], conditions: {CapacityAvailable: {reason: SpotFallback}}}}
- offerings: {name: c5, set: {unavailable: false}}
- {after: 5h, expect: {machines: [{offering: c5, count: 3}, {spot: false, count: 0}]}}
