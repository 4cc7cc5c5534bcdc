description: Spot hosts that fall silent while the on-demand machines beside them answer were evicted, and are replaced with no reboot and no brake.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.40"}
  - {zone: a, price: "0.10", spot: true}
  - {zone: b, price: "0.40", unavailable: true}
  - {zone: b, price: "0.10", spot: true, unavailable: true}
pool:
  replicas: 4
  classes: [{name: general}]
  placement: {spot: {percent: 50, fallback: true}}
steps:
# Each zone gets two on-demand machines and two spot.
- settle: 30m
- offerings: {zone: a, set: {unavailable: true}}
- offerings: {zone: b, set: {unavailable: false}}
- {after: 1m, scale: 8}
- settle: 30m
- offerings: {zone: a, set: {unavailable: false}}
- expect: {machines: [{zone: a, spot: false, count: 2}, {zone: a, spot: true, count: 2}, {zone: b, count: 4}]}
- mark: true
- break: {fault: Evicted, spot: true}
- {until: {ready: 8, launched: 4}, within: 20m}
- {after: 30m, expect: {ready: 8, allocations: 8, machines: [{machines: [0, 1, 2, 3, 4, 5, 6, 7], count: 4}], mostRuns: 0}}
