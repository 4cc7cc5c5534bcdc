description: The enforced surge is lowered while it is in use. It does not become part of the grant.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{matchLabels: {tier: general}}], quota: {machines: 4}, enforced: {disruption: {maxSurge: 4}}}
requests: {a: {replicas: 9}}
steps:
- settle: 1h
- class: {name: general, revision: v2}
- {until: {hosts: 8}, within: 20m}
- editTenant: {enforced: null}
- {after: 1h, expect: {hosts: 4, status: {used: {machines: 4}}}}
