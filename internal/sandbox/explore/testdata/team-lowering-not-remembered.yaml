description: Crossplane stops after it has lowered a pool. What was given back is not granted again past the quota.
seed: 6899
crossplane:
  maxIdle: 2m
tenant:
  classes: [{name: one}]
  quota: {hourlyCost: {amount: "2.40", currency: USD}}
requests:
  p: {placement: {maxHourlyCost: {amount: "2.40", currency: USD}}, replicas: 1}
  q: {placement: {maxHourlyCost: {amount: "2.00", currency: USD}}, replicas: 0}
steps:
- {after: 8m}
- {editTenant: {quota: {hourlyCost: {amount: "4.00"}, machines: 0}}}
- {after: 58s, stop: {afterWrites: 2, down: 12m}}
- {dropEvents: true}
- {editRequests: {p: {replicas: 0}}}
- {after: 2m10s, editRequests: {p: {replicas: 1}}}
- {after: 30m, expect: {status: {used: {machines: 0}}}}
