description: Empty machines make way for one in the zone that a pod needs.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.52"}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 3, pods: {}}}
steps:
- workloadController: true
- pods: {name: web, count: 3, cpu: 6}
- {after: 10m, pods: {name: db, count: 1, cpu: 2, zone: b}}
- pods: {name: web, count: 0}
- {after: 30m, expect: {pendingPods: 0, hosts: 1}}
