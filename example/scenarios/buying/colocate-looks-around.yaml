description: A colocated pool leaves a zone that has only some of its machines, before any has worked, and then stays where it is.
classes:
- name: h100
  offerings:
  - {zone: a, gpu: 8, price: "30.00", stock: 5}
  - {zone: b, gpu: 8, price: "31.00", stock: 6}
  - {zone: c, gpu: 8, price: "32.00"}
pool:
  replicas: 8
  classes: [{name: h100}]
  placement: {colocate: [topology.kubernetes.io/zone]}
steps:
- {until: {ready: 8}, within: 15m}
- settle: 1h
- expect: {hosts: 8, machines: [{zone: c, count: 8}], events: [{reason: MachineLeaving, message: "a cannot supply the whole pool"}]}

- {note: Zone c sells out and the others have stock, offerings: {set: {stock: 20}}}
- offerings: {zone: c, set: {stock: 8}}
- mark: true
- scale: 10
- {after: 2h, expect: {ready: 8, lowestReady: 8, machines: [{zone: a, count: 0}, {zone: b, count: 0}]}}
- expect: {conditions: {CapacityAvailable: {status: False, message: colocated in c}}}

- {note: An empty pool chooses afresh, scale: 0}
- settle: 1h
- scale: 10
- settle: 1h
- expect: {ready: 10, machines: [{zone: a, count: 10}]}
