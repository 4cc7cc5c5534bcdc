description: Each new value of retry ends the cool-downs once.
classes:
- name: general
  quota: 0
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- {after: 3h, mark: true}
- {note: A retry that fails starts a new cool-down, retry: true}
- {after: 4m, expect: {launched: 3, failedLaunches: 3, conditions: {CapacityAvailable: {reason: CoolingDown}}}}
- {after: 3h, class: {name: general, quota: null}}
- {after: 5m, expect: {ready: 0}}
- retry: true
- {until: {ready: 3}, within: 4m}
