description: One host of a batch never joins. That is no reason to buy a dearer offering.
seed: 25348
crossplane:
  maxIdle: 2m
classes:
- name: two
  offerings:
  - {price: "0.24"}
  - {zone: a, price: "0.80"}
pool:
  classes: [{name: two}]
  replicas: 2
steps:
- {after: 3s, offerings: {set: {fail: BeginOutcomeUnknown}}}
- {break: {fault: Evicted, any: 0}}
- {settle: 3h}
