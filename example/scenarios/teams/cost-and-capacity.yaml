description: A request for capacity keeps no more machines than its grant, and a cap is granted as far as it fits.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
- {name: gpu, labels: {tier: gpu}, offerings: [{zone: a, price: "9.00"}]}
tenant:
  classes: [{matchLabels: {tier: general}}]
  quota: {machines: 6, hourlyCost: {amount: "3", currency: USD}}
requests:
  cores: {capacity: {cpu: "100"}, limits: {maxReplicas: 3}, placement: {maxHourlyCost: {amount: "2", currency: USD}}}
  uncapped: {replicas: 1}
steps:
- settle: 1h
- expect:
    hosts: 3
    requests:
      cores: {conditions: {CapacityAvailable: {reason: LimitReached}}}
      uncapped: {conditions: {Granted: {reason: InvalidRequest, message: needs a cap in USD}}}
- editRequests: {uncapped: {replicas: 3, placement: {maxHourlyCost: {amount: "5", currency: USD}}}}
- settle: 1h
- expect: {hosts: 5, status: {used: {hourlyCost: {amount: "3.00"}}}, requests: {uncapped: {conditions: {Granted: {message: 1.00 USD would fit}}}}}
