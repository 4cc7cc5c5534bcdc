description: Hours after one stockout, growth waits for its probe before it pays thirteen times as much.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.2300", cpu: 4, name: od, stock: 2}
  - {zone: a, price: "3.0000", cpu: 64, name: huge}
pool:
  replicas: 2
  classes:
  - {name: g}
steps:
- {settle: 30m}
- {scale: 3}
- after: 2m
  offerings:
    name: od
    set: {stock: 100}
- {after: 10h, mark: true}
- {scale: 13}
- after: 1h
  expect:
    ready: 13
    launches:
    - {offering: huge, count: 0}
    hourlyCost: <=5.8
crossplane: {maxIdle: 10m}
