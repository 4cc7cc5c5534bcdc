description: A cap stops growth and counts surge. Lowering it, or a rise in price, releases nothing.
classes:
- name: general
  offerings:
  - {name: priced, zone: a, price: "0.40"}
  - {name: unpriced, zone: b}
  - {name: euros, zone: c, price: "0.10", currency: EUR}
pool:
  replicas: 8
  classes: [{name: general}]
  placement:
    maxHourlyCost: {amount: "2.00", currency: USD}
steps:
- settle: 30m
- expect:
    launched: 5
    machines: [{offering: priced, count: 5}]
    status: {hourlyCost: {amount: "2.00", currency: USD}}
    conditions: {CapacityAvailable: {status: False, reason: CostCapReached}}

- scale: 5
- settle: 30m
- expect: {conditions: {CapacityAvailable: {status: True, reason: UnpricedSkipped}}}

- mark: true
- {note: The cap leaves no room to surge, class: {name: general, revision: v2}}
- settle: 1h
- expect: {launched: 0, conditions: {MachinesUpToDate: {reason: RolloutBlocked, message: maxHourlyCost}}}
- edit: {disruption: {maxUnavailable: 1}}
- settle: 2h
- expect: {machines: [{revision: v2, count: 5}], lowestReady: 4, peakHourlyCost: 2}

- mark: true
- {note: The cap is lowered, edit: {placement: {maxHourlyCost: {amount: "1.00"}}}}
- settle: 1h
- expect: {ready: 5, released: 0, conditions: {CapacityAvailable: {status: False, reason: CostCapExceeded}}}

- edit: {placement: {maxHourlyCost: {amount: "2.40"}}}
- {note: The price rises, offerings: {name: priced, set: {price: "0.60"}}}
- {after: 10m, scale: 6}
- settle: 1h
- expect: {ready: 5, launched: 0, released: 0, conditions: {CapacityAvailable: {status: False, reason: CostCapExceeded}}}
