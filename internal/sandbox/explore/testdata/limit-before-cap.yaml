description: A limit that stops the first launch is named, and not the cap that would stop the fifth.
seed: 32542
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {price: "0.36"}
input:
  limits: {maxReplicas: 0}
pool:
  classes: [{name: one}]
  placement: {maxHourlyCost: {amount: "1.50", currency: USD}}
  replicas: 5
