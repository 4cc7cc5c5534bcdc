description: A request for capacity halves its limit in the middle of a rollout. Another gets that quota.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{matchLabels: {tier: general}}], quota: {machines: 6}}
requests: {a: {capacity: {cpu: "48"}, limits: {maxReplicas: 6}}}
steps:
- settle: 1h
- class: {name: general, revision: v2}
- {until: {machines: [{revision: v2, phase: Ready, count: 3}]}, within: 1h}
- editRequests: {a: {limits: {maxReplicas: 3}}, b: {replicas: 3}}
- {after: 1h, expect: {hosts: 6, requests: {a: {status: {replicas: 3}}, b: {status: {replicas: 3}}}}}
