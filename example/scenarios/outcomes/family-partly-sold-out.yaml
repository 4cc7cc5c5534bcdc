description: Two sizes of a family are sold out. The pool tries a third before it buys the only other type, at 86 times the price.
classes:
- name: g
  offerings:
  - {zone: a, price: "0.1000", instanceType: m5.large, name: m5-large-a-od, cpu: 2, stock: 0}
  - {zone: b, price: "0.1000", instanceType: m5.large, name: m5-large-b-od, cpu: 2, stock: 0}
  - {zone: a, price: "0.1900", instanceType: m5.xlarge, name: m5-xlarge-a-od, cpu: 4, stock: 0}
  - {zone: b, price: "0.1900", instanceType: m5.xlarge, name: m5-xlarge-b-od, cpu: 4, stock: 0}
  - {zone: a, price: "0.3800", instanceType: m5.2xlarge, name: m5-2xlarge-a-od, cpu: 8}
  - {zone: b, price: "0.3800", instanceType: m5.2xlarge, name: m5-2xlarge-b-od, cpu: 8}
  - {zone: a, price: "32.7700", instanceType: p4d.24xlarge, name: p4d-24xlarge-a-od, cpu: 96, gpu: 8}
  - {zone: b, price: "32.7700", instanceType: p4d.24xlarge, name: p4d-24xlarge-b-od, cpu: 96, gpu: 8}
pool:
  replicas: 10
  classes:
  - {name: g}
steps:
- at: 20m
  expect: {ready: 10}
- at: 4h
  expect: {hourlyCost: <=4}
