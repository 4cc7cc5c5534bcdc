description: One eviction is replaced in kind. A second within the hour cools the offering, and the pool buys the next cheapest.
classes:
- name: general
  offerings:
  - {name: cheap, zone: a, price: "0.10", spot: true}
  - {name: steady, zone: b, price: "0.14", spot: true}
pool:
  replicas: 4
  classes: [{name: general}]
  placement:
    spot: {percent: 100, fallback: false}
steps:
- settle: 30m
- mark: true
- break: {fault: Evicted, machines: [0]}
- settle: 30m
- expect: {ready: 4, launched: 1, launches: [{offering: cheap, count: 1}]}

- mark: true
- break: {fault: Evicted, machines: [1]}
- settle: 30m
- expect: {ready: 4, launched: 1, launches: [{offering: steady, count: 1}]}
