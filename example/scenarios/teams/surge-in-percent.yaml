description: A surge of 100% is given back after the rollout, although the request is short.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
- {name: two, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{matchLabels: {tier: general}}], quota: {machines: 4}, enforced: {disruption: {maxSurge: "100%"}}}
requests: {a: {capacity: {cpu: "200"}, limits: {maxReplicas: 4}, classes: [{name: general}]}}
steps:
- {after: 20m, mark: true}
- editRequests: {a: {classes: [{name: two}]}}
- {after: 1h, expect: {hosts: 4, peakHosts: 8, status: {used: {machines: 4}}}}
- settle: 1h
