description: A request for capacity takes back an edit once its surge is bought. It does not get to keep that machine past the quota.
crossplane: {maxIdle: 1m}
classes:
- {name: one, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
- {name: two, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{matchLabels: {tier: general}}], quota: {machines: 2}}
requests:
  a: {capacity: {cpu: "200"}, limits: {maxReplicas: 9}, classes: [{name: one}]}
steps:
- settle: 1h
- editRequests: {a: {capacity: {cpu: "16"}, classes: [{name: two}]}}
- {after: 1m, expect: {hosts: 3}}
- editRequests: {a: {capacity: {cpu: "200"}, classes: [{name: one}, {name: two}]}}
- {after: 30m, expect: {hosts: 2, status: {used: {machines: 2}}}}
