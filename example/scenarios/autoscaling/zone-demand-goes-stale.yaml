description: Demand for a sold-out zone buys nothing elsewhere when its summary goes stale.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52", stock: 0}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 20, pods: {}}}
steps:
- workloadController: true
- pods: {name: db, count: 5, cpu: 6, zone: b}
- {after: 2m, workloadController: false}
- {after: 15m, expect: {hosts: 0}}
