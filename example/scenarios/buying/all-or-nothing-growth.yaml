description: Growth that falls short is given back, drained, and takes none of the machines that were there. It is tried again after five minutes, and then after ten.
classes:
- {name: h100, offerings: [{zone: a, gpu: 8, price: "30.00", stock: 6}]}
pool:
  replicas: 4
  classes: [{name: h100}]
  placement: {allOrNothing: {within: 10m}}
steps:
- settle: 1h
- mark: true
- scale: 8
- {after: 9m50s, expect: {ready: 6, drains: 0}}
- {after: 4m, expect: {hosts: 4, drains: 2, machines: [{machines: [0, 1, 2, 3], phase: Ready, count: 4}], conditions: {CapacityAvailable: {reason: GrowthGivenBack}}}}
- mark: true
- {after: 1m, expect: {launched: 0}}
- {until: {launched: ">=1"}, within: 1m}
- {until: {events: [{reason: GrowthGivenBack}]}, within: 11m}
- mark: true
- {after: 9m50s, expect: {launched: 0, lowestReady: 4}}
- offerings: {set: {stock: 8}}
- {until: {ready: 8}, within: 8m}
- {after: 1h, expect: {ready: 8, events: [{reason: GrowthGivenBack, count: 0}]}}

- {note: Growth that the cap could never pay for is not begun, edit: {replicas: 12, placement: {maxHourlyCost: {amount: "300", currency: USD}}}}
- mark: true
- {after: 1h, expect: {launched: 0, ready: 8, conditions: {CapacityAvailable: {reason: CostCapReached, message: none of the growth is bought}}}}
