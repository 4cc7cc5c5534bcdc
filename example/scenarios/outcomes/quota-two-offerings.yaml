description: Two offerings meet one quota half a minute apart. Neither takes the other's failure for room in it.
classes:
- name: g
  quota: 3
  offerings:
  - {zone: a, price: "0.40"}
  - {zone: a, spot: true, price: "0.10"}
pool: {classes: [{name: g}], replicas: 3, placement: {spot: {percent: 50, fallback: true}}}
steps:
- settle: 30m
- mark: true
- scale: 4
- {after: 15s, scale: 5}
- {after: 30m, expect: {ready: 3, failedLaunches: "<=8"}}
