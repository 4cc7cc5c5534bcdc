description: A broken machine that is kept for a look does not stop the others from going.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52"}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 20, pods: {}}}
steps:
- workloadController: true
- pods: {name: web, count: 6, cpu: 6}
- {after: 10m, annotate: {machines: [0], with: do-not-repair}}
- break: {fault: Dead, machines: [0]}
- pods: {name: web, count: 0}
- {after: 1h, expect: {hosts: 1}}
