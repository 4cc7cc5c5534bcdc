description: A request for capacity lowers its limit. It keeps no more than that, and another gets the quota.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 3}}
requests:
  a: {capacity: {cpu: "200"}, limits: {maxReplicas: 3}}
steps:
- settle: 1h
- editRequests: {a: {limits: {maxReplicas: 2}}, b: {replicas: 1}}
- settle: 1h
- expect: {hosts: 3, requests: {a: {status: {replicas: 2}}, b: {status: {readyReplicas: 1}}}}
