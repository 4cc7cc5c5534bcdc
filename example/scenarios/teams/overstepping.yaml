description: A request that oversteps leaves its pool as it was, and holds up no other. An enforced pause binds it all the same.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
- {name: gpu, labels: {tier: gpu}, offerings: [{zone: a, price: "9.00"}]}
tenant:
  classes: [{matchLabels: {tier: general}}]
requests:
  web: {replicas: 2}
  batch: {replicas: 1}
steps:
- settle: 1h
- mark: true
- editRequests: {web: {replicas: 1, classes: [{name: gpu}]}, batch: {replicas: 2}}
- editTenant: {enforced: {disruption: {paused: true}}}
- {after: 10m, class: {name: general, revision: v2}}
- settle: 1h
- expect:
    launched: 1
    released: 0
    requests:
      web: {conditions: {Granted: {reason: InvalidRequest, message: "spec.classes[0]: Forbidden"}, MachinesUpToDate: {reason: Paused}}}
