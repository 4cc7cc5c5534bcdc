description: A request for all or nothing gets no part of what the quota cannot cover.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 5}}
requests:
  job: {replicas: 8, placement: {allOrNothing: {within: 20m}}}
steps:
- {after: 30m, expect: {hosts: 0}}
