description: A quota of cost comes after a request that has no cap. Its pool keeps what it has, and grows no more.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 20}}
requests:
  elastic: {autoscaling: {maxReplicas: 10, minReplicas: 1, pods: {}}}
steps:
- workloadController: true
- {after: 15m, editTenant: {quota: {hourlyCost: {amount: "1", currency: USD}}}}
- {after: 15m, pods: {name: web, count: 30, cpu: 8}}
- {after: 30m, expect: {hosts: 1, status: {used: {hourlyCost: {amount: "0.40"}}}}}
