description: An image is mended before its first hosts time out. That is no reason to buy a dearer offering.
seed: 20854
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {price: "0.20"}
  - {zone: a, price: "0.96"}
pool:
  classes: [{name: one}]
  placement: {maxHourlyCost: {amount: "4.00", currency: USD}}
  replicas: 0
steps:
- {lag: {all: 55s}}
- {class: {defect: NeverJoins, name: one}}
- {edit: {replicas: 5}}
- {after: 58s}
- {class: {defect: null, name: one}}
- {settle: 2h}
