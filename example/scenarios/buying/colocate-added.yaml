description: When colocate is added, the machines elsewhere are replaced within the budgets, in the zone that has most.
classes:
- name: h100
  offerings:
  - {zone: a, gpu: 8, price: "30.00", stock: 2}
  - {zone: b, gpu: 8, price: "31.00"}
  - {zone: c, gpu: 8, price: "32.00"}
pool:
  replicas: 5
  classes: [{name: h100}]
steps:
- settle: 1h
- expect: {machines: [{zone: a, count: 2}, {zone: b, count: 3}]}
- mark: true
- edit: {placement: {colocate: [topology.kubernetes.io/zone]}}
- settle: 2h
- expect: {machines: [{zone: b, count: 5}], hosts: 5, launched: 2, drains: 2, lowestReady: 5}
