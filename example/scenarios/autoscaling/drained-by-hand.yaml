description: A Node that was drained by hand goes with the rest.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52"}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 20, pods: {}}}
steps:
- workloadController: true
- pods: {name: web, count: 3, cpu: 6}
- {after: 10m, break: {fault: DrainedByHand, machines: [0]}}
- pods: {name: web, count: 0}
- {after: 30m, expect: {hosts: 0}}
