description: A protected machine leaves last, even when Crossplane stops between two plans.
seed: 5551
crossplane:
  maxIdle: 10m
classes:
- name: three
  offerings:
  - {}
pool:
  classes: [{name: three}]
  replicas: 3
  template: {node: {startupTaints: [{effect: NoSchedule, key: starting}]}}
steps:
- {after: 3m, annotate: {any: 0, with: do-not-disrupt}}
- {stop: {afterWrites: 2}}
- {after: 2s, edit: {replicas: 0}}
- {settle: 12h}
