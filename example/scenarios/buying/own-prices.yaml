description: The Input's prices let a cap count a class that lists none. To change one replaces nothing until the pool consolidates, and then no machine under minAge.
classes:
- {name: azure, offerings: [{zone: a}]}
- {name: aws, offerings: [{zone: a, price: "0.40"}]}
input:
  prices: [{class: azure, price: {amount: "0.30", currency: USD}}]
pool:
  replicas: 3
  classes: [{name: aws}, {name: azure}]
  placement: {maxHourlyCost: {amount: "2", currency: USD}}
steps:
- {at: 10m, expect: {machines: [{class: azure, count: 3}], status: {hourlyCost: {amount: "0.90"}}}}
- mark: true
- editInput:
    prices:
    - {class: aws, capacityType: OnDemand, price: {amount: "0.20", currency: USD}}
    - {price: {amount: "0.35", currency: USD}}
- {at: 1h, expect: {launched: 0, status: {hourlyCost: {amount: "1.05"}}}}
- edit: {placement: {consolidation: {minSavingsPercent: 20, minAge: 3h}}}
- {at: 2h59m, expect: {launched: 0}}
- {at: 3h40m, expect: {machines: [{class: aws, count: 3}], hosts: 3, lowestReady: 3, status: {hourlyCost: {amount: "0.60"}}}}
