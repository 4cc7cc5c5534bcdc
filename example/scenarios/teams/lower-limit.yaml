description: A request for capacity lowers its limit. It is charged for the machines that it keeps, so no other gets their quota.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 3}}
requests:
  a: {capacity: {cpu: "200"}, limits: {maxReplicas: 3}}
steps:
- settle: 1h
- editRequests: {a: {limits: {maxReplicas: 2}}, b: {replicas: 1}}
- {after: 1h, expect: {hosts: 3, status: {used: {machines: 3}}, requests: {b: {conditions: {Granted: {reason: QuotaExceeded}}}}}}
