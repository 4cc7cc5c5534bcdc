description: A request for capacity is granted less than it needs. It still rolls, and gives its surge back.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{matchLabels: {tier: general}}], quota: {machines: 3}}
requests: {a: {capacity: {cpu: "32"}, limits: {maxReplicas: 4}}}
steps:
- settle: 1h
- mark: true
- class: {name: general, revision: v2}
- {after: 1h, expect: {hosts: 3, machines: [{revision: v2, count: 3}]}}
