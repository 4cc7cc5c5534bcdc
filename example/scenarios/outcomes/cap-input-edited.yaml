description: The Input's classes change just after a launch that the next pass cannot see. The cap holds.
classes:
- name: dear
  offerings:
  - {zone: a, price: "0.9000"}
- name: cheap
  offerings:
  - {zone: a, price: "0.1000"}
pool:
  replicas: 1
  placement:
    maxHourlyCost: {amount: "4.00", currency: USD}
steps:
- {settle: 1h}
- lag: {MachineAllocation: 55s, MachinePool: 55s}
- {scale: 12}
- after: 58s
  editInput:
    defaults:
      classes:
      - {name: cheap}
- {after: 10m, heal: true}
- expect: {peakHourlyCost: <=4}
input:
  defaults:
    classes:
    - {name: dear}
