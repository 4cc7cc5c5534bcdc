description: An enforced limit releases nothing, and a lost machine is not replaced past it, even if the request is invalid.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{matchLabels: {tier: general}}], quota: {machines: 10}}
requests: {a: {capacity: {cpu: "48"}, limits: {maxReplicas: 6}}}
steps:
- settle: 1h
- editRequests: {a: {deletionPolicy: Release}}
- {after: 15m, editTenant: {enforced: {limits: {maxReplicas: 2}}}}
- {after: 15m, break: {fault: Dead, first: 1}}
- mark: true
- {after: 1h, expect: {hosts: 5, launched: 0}}
