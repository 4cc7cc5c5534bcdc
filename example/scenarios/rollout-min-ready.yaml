description: An old machine stays until its replacement has been ready for minReady, without a break.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 2
  classes: [{name: general}]
  disruption: {minReady: 10m}
steps:
- {at: 15m, expect: {status: {readyReplicas: 2}}}
- mark: true
- class: {name: general, revision: v2}
- until: {ready: 3}
- {after: 5m, break: {fault: BadCondition, condition: Ready=False, machines: [2]}, for: 1m}
- {after: 10m50s, expect: {drains: 0}}
- {until: {drains: 1}, within: 1m}
- settle: 1h
- expect: {machines: [{revision: v2, count: 2}], launched: 2, lowestReady: 2}
