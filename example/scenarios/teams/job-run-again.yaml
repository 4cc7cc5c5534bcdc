description: A request with a lifetime is deleted and made again, and starts afresh.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 2}}
requests:
  job: {replicas: 2, lifetime: 30m}
steps:
- {after: 1h, editRequests: {job: null}}
- {after: 2m, editRequests: {job: {replicas: 2, lifetime: 30m}}}
- {after: 15m, expect: {hosts: 2}}
