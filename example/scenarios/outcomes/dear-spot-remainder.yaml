description: The last four CPUs come from a small on-demand machine, and not from a second huge spot one.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.2300", cpu: 4}
  - {zone: a, price: "1.4000", spot: true, cpu: 64}
pool:
  capacity: {cpu: "68"}
  placement:
    spot: {percent: 100, fallback: true}
  classes:
  - {name: g}
steps:
- at: 1h
  expect:
    capacity: {cpu: ">=68"}
    hourlyCost: <=1.63
