description: A rollout halts on an image that never joins, and a corrected one goes on at once, whatever the cool-down.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- class: {name: general, revision: v2, defect: NeverJoins}
- {until: {released: 3, hosts: 4}, within: 2h}
- expect: {drains: 0, conditions: {MachinesUpToDate: {reason: RolloutHalted}}}
- class: {name: general, revision: v3, defect: null}
- {until: {launched: 4, conditions: {MachinesUpToDate: {reason: RollingOut}}}, within: 30s}
- settle: 1h
- expect: {machines: [{revision: v3, count: 4}], lowestReady: 4, peakHosts: 5}
