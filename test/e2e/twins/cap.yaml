description: A spend cap stops a pool short, and raising it lets the pool go on.
classes:
- {name: twin-cap, offerings: [{zone: a, price: "0.40"}]}
pool:
  replicas: 3
  classes: [{name: twin-cap}]
  placement: {maxHourlyCost: {amount: "1.00", currency: USD}}
steps:
- settle: 30m
- expect: {hosts: 2, conditions: {CapacityAvailable: {reason: CostCapReached}}}
- edit: {placement: {maxHourlyCost: {amount: "1.20"}}}
- settle: 30m
- expect: {hosts: 3, hourlyCost: 1.2}
