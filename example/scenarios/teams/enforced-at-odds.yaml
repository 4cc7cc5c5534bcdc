description: One enforced value makes a request invalid. Its pool still gets the others.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}]}
requests:
  a: {replicas: 1, placement: {allOrNothing: {within: 10m}}}
  b: {replicas: 1}
steps:
- settle: 1h
- editTenant: {enforced: {disruption: {minReady: 15m}, template: {node: {labels: {owner: ml}, taints: [{key: team, value: ml, effect: NoSchedule}]}}}}
- {after: 1h, expect: {machines: [{labels: {owner: ml}, count: 2}]}}
