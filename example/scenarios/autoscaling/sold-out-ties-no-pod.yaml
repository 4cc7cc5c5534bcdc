description: A sold-out zone sends no pod to a dear one.
classes: [{name: general, offerings: [{zone: a, price: "0.10", stock: 0}, {zone: b, price: "0.38"}, {zone: c, price: "2.00"}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 20, pods: {}}}
steps:
- workloadController: true
- pods: {name: web, count: 1, cpu: 6}
- {after: 4m, pods: {name: web, count: 9, cpu: 6}}
- {after: 10m, expect: {machines: [{zone: c, count: 0}]}}
