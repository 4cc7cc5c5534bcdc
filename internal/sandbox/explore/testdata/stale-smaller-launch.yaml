description: A stale pass with a lower capacity does not add to a large machine that it cannot see.
seed: 3420
crossplane:
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {cpu: 3, price: "0.28"}
  - {cpu: 13, price: "0.96"}
pool:
  capacity: {cpu: "16"}
  classes: [{name: one}]
steps:
- {after: 12m, annotate: {with: replace}}
- {lag: {all: 1m}}
- {after: 2s}
- {edit: {capacity: {cpu: "8"}}}
- {after: 3m}
