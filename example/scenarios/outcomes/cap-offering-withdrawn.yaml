description: A dear offering is withdrawn just after a launch that the next pass cannot see. The cap holds.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.1000", name: c, unavailable: true}
  - {zone: b, price: "0.9000", name: d}
pool:
  replicas: 1
  placement:
    maxHourlyCost: {amount: "4.00", currency: USD}
  classes:
  - {name: g}
steps:
- {settle: 1h}
- lag: {MachineAllocation: 55s, MachinePool: 55s}
- {scale: 12}
- after: 58s
  class:
    name: g
    offerings:
    - {name: c, zone: a, price: "0.10"}
- {after: 10m, heal: true}
- expect: {peakHourlyCost: <=4}
