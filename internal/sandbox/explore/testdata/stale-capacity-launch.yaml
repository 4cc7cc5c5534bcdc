description: A stale pass that wants more capacity does not add a large machine on top of one that it cannot see.
seed: 3420
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {cpu: 2, price: "0.28"}
  - {cpu: 12, price: "0.96"}
pool:
  capacity: {cpu: "16"}
  classes: [{name: one}]
steps:
- {after: 12m, annotate: {any: 5, with: replace}}
- {lag: {all: 1m}}
- {after: 2s, annotate: {with: replace}}
- {after: 3m}
