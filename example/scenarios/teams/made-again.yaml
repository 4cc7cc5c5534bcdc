description: A request is made again while its pool empties and another waits. Only the machine that had begun to leave goes.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 6}}
requests:
  web: {replicas: 6, disruption: {drain: {maxConcurrent: 1}}}
steps:
- settle: 1h
- editRequests: {more: {replicas: 1}}
- {after: 5m, editRequests: {web: null}}
- {after: 90s, editRequests: {web: {replicas: 6, disruption: {drain: {maxConcurrent: 1}}}}}
- {after: 30m, expect: {released: 1}}
