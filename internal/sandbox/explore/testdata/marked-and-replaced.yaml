description: A scale-down that takes a marked machine leaves the size available in that pass.
seed: 12800
crossplane:
  maxIdle: 2m
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  disruption: {maxUnavailable: 1}
steps:
- {edit: {replicas: 3}}
- {after: 10s}
- {annotate: {with: remove-first}}
- {after: 3m}
- {edit: {replicas: 2}}
- {annotate: {any: 1, with: replace}}
- {after: 6m}
