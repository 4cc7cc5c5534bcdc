description: A pod that waits for a sold-out zone keeps no empty machine elsewhere.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52", stock: 0}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 20, pods: {}}}
steps:
- workloadController: true
- pods: {name: web, count: 8, cpu: 6}
- {after: 10m, pods: {name: db, count: 1, cpu: 2, zone: b}}
- pods: {name: web, count: 0}
- {after: 20m, expect: {hosts: 0}}
