description: A rollout replaces machines in their own zone, to which their pods are tied.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52"}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 3, pods: {}}}
steps:
- workloadController: true
- pods: {name: db, count: 3, cpu: 6, zone: b}
- {after: 10m, mark: true}
- class: {name: general, revision: v2}
- {after: 1h, expect: {pendingPods: 0, launched: 3}}
