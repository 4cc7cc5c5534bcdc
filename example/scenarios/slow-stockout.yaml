description: Six preferred offerings each take two minutes to fail. After three, the pool turns to the class with stock.
cloud:
  latency: {failure: 2m}
classes:
- name: preferred
  offerings:
  - {zone: a, price: "0.30", stock: 0}
  - {zone: b, price: "0.31", stock: 0}
  - {zone: c, price: "0.32", stock: 0}
  - {zone: d, price: "0.33", stock: 0}
  - {zone: e, price: "0.34", stock: 0}
  - {zone: f, price: "0.35", stock: 0}
- name: reserve
  offerings: [{zone: a, price: "0.50"}]
pool:
  replicas: 3
  classes: [{name: preferred}, {name: reserve}]
  placement: {strategy: Prioritized}
  disruption: {maxSurge: 3}
steps:
# One launch still probes the fourth.
- {until: {machines: [{class: reserve, count: 3}]}, within: 9m}
- settle: 10m
- expect:
    ready: 3
    leaked: 0
    launches:
    - {class: preferred, zone: a, count: 3}
    - {class: preferred, zone: b, count: 3}
    - {class: preferred, count: 10}
- mark: true
- {after: 2h, expect: {launched: 0, released: 0, allocations: 3}}
