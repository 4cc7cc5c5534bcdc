description: The workload controller is gone for an hour, just before empty machines would go. Nothing shrinks until it is back.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.52"}
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 10, pods: {}}}
steps:
- workloadController: true
- pods: {name: web, count: 8, cpu: 4}
- {until: {pendingPods: 0, ready: 4, launched: 4}, within: 6m}
- {after: 5m, mark: true}
- {after: 10m, expect: {writes: 0}}
- pods: {name: web, count: 0}
- {after: 9m, workloadController: false}
- {after: 1h, expect: {lowestReady: 4, drains: 0, conditions: {ScalingActive: {status: "False", reason: DemandStale}}}}
- pods: {name: web, count: 4, cpu: 6}
- workloadController: true
- {after: 30m, expect: {lowestReady: 4, drains: 0, launched: 0}}
- pods: {name: web, count: 0}
- {until: {hosts: 0}, within: 16m}
