description: An edit of the requirements ends the cool-downs that it outdates, and leaves those of a stockout.
classes:
- name: general
  defect: NeverJoins
  offerings:
  - {instanceType: small, zone: a, price: "0.20"}
  - {instanceType: gone, zone: a, price: "0.10", stock: 0}
  - {instanceType: large, zone: a, price: "0.90"}
pool:
  replicas: 2
  classes: [{name: general}]
steps:
- {after: 6h, class: {name: general, defect: null}}
- mark: true
- {after: 5m, expect: {launched: 0, conditions: {CapacityAvailable: {reason: CoolingDown}}}}
- edit: {template: {requirements: [{key: node.kubernetes.io/instance-type, operator: NotIn, values: [small]}]}}
- {until: {ready: 2}, within: 4m}
- expect: {launches: [{offering: large-a, count: 2}], failedLaunches: 0}
