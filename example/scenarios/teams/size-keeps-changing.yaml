description: A request asks for more than the quota, and for another number each minute. It gets what fits.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 10}}
requests:
  web: {replicas: 2}
steps:
- settle: 1h
- {after: 60s, editRequests: {web: {replicas: 12}}}
- {after: 60s, editRequests: {web: {replicas: 11}}}
- {after: 60s, editRequests: {web: {replicas: 12}}}
- {after: 60s, editRequests: {web: {replicas: 11}}}
- {after: 60s, editRequests: {web: {replicas: 12}}}
- {after: 60s, editRequests: {web: {replicas: 11}}}
- {after: 60s, editRequests: {web: {replicas: 12}}}
- {after: 60s, editRequests: {web: {replicas: 11}}}
- expect: {hosts: 10}
