description: An invalid request is held to a cap that is enforced afterwards.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{matchLabels: {tier: general}}], quota: {hourlyCost: {amount: "10", currency: USD}}}
requests: {a: {autoscaling: {minReplicas: 1, maxReplicas: 10, pods: {}}, placement: {maxHourlyCost: {amount: "4", currency: USD}}}}
steps:
- workloadController: true
- {after: 15m, editRequests: {a: {deletionPolicy: Release}}}
- {after: 15m, editTenant: {enforced: {placement: {maxHourlyCost: {amount: "0.8", currency: USD}}}}}
- {after: 15m, pods: {name: web, count: 30, cpu: 8}}
- {after: 1h, expect: {hourlyCost: "<=0.8"}}
