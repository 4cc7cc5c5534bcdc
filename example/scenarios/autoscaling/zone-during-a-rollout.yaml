description: A pod that is tied to a zone gets its machine while a rollout goes on.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52"}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 20, pods: {}}}
steps:
- workloadController: true
- pods: {name: web, count: 6, cpu: 6}
- {after: 10m, class: {name: general, revision: v2}}
- {after: 1m, pods: {name: db, count: 1, cpu: 6, zone: b}}
- {after: 10m, expect: {pendingPods: 0}}
