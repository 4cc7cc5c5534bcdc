description: Hours after one on-demand stockout, growth probes that offering before it buys dearer spot.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.2300", cpu: 4, name: od, stock: 2}
  - {zone: a, price: "1.4000", spot: true, cpu: 64, name: huge}
pool:
  replicas: 2
  disruption:
    windows:
    - {schedule: 0 1 * * SUN, duration: 2h}
  placement:
    spot: {percent: 100, fallback: true}
  classes:
  - {name: g}
steps:
- {settle: 30m}
- {scale: 3}
- after: 2m
  offerings:
    name: od
    set: {stock: 100}
- {after: 3h, mark: true}
- {scale: 13}
- after: 1h
  expect:
    ready: 13
    launches:
    - {spot: true, count: 0}
    hourlyCost: <=4.2
