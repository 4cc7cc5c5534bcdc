description: A pool of capacity buys the cheapest mix, keeps it as it grows, and measures its budgets in capacity.
classes:
- name: general
  offerings:
  - {name: small, zone: a, cpu: 4, price: "0.22"}
  - {name: medium, zone: a, cpu: 12, price: "0.54"}
  - {name: large, zone: a, cpu: 32, price: "1.40"}
pool:
  capacity: {cpu: "56"}
  classes: [{name: general}]
steps:
- settle: 30m
- expect: {machines: [{offering: large, count: 1}, {offering: medium, count: 2}], hourlyCost: 2.48, conditions: {Ready: {status: True}}}

- mark: true
- edit: {capacity: {cpu: "92"}}
- settle: 30m
- expect: {released: 0, launches: [{offering: large, count: 1}, {offering: small, count: 1}], capacity: {cpu: 92}}

- mark: true
- class: {name: general, revision: v2}
- settle: 3h
- expect: {machines: [{revision: v1, count: 0}], lowestCapacity: {cpu: ">=92"}, hourlyCost: "<=4.10"}

- mark: true
- edit: {capacity: {cpu: "40"}}
- settle: 1h
- expect: {launched: 0, lowestCapacity: {cpu: "40..44"}}

- scale: 0
- settle: 1h
- expect: {hosts: 0, allocations: 0}
