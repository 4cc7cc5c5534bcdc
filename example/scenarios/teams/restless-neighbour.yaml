description: A request keeps asking for another size that the quota has no room for. That holds up no other.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 10}}
requests:
  web: {replicas: 2, placement: {allOrNothing: {within: 10m}}}
  db: {replicas: 1}
steps:
- settle: 1h
- {editRequests: {web: {replicas: 12}}}
- {after: 30s, editRequests: {web: {replicas: 11}, db: {replicas: 3}}}
- {after: 30s, editRequests: {web: {replicas: 12}}}
- {after: 30s, editRequests: {web: {replicas: 11}}}
- {after: 30s, editRequests: {web: {replicas: 12}}}
- {after: 30s, editRequests: {web: {replicas: 11}}}
- {after: 30s, editRequests: {web: {replicas: 12}}}
- {after: 30s, editRequests: {web: {replicas: 11}}}
- {after: 30s, editRequests: {web: {replicas: 12}}}
- {after: 30s, editRequests: {web: {replicas: 11}}}
- expect: {hosts: 5, requests: {db: {conditions: {Granted: {reason: Granted}}}, web: {conditions: {Granted: {reason: QuotaExceeded}}}}}
