description: Demand for a sold-out zone buys nothing elsewhere when it ends.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52", stock: 0}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 20, pods: {}}}
steps:
- workloadController: true
- pods: {name: db, count: 5, cpu: 6, zone: b}
- {after: 10m, pods: {name: db, count: 0}}
- {after: 8m, expect: {hosts: 0, launches: [{zone: a, count: 0}]}}
