description: Crossplane stops after a launch for pods and before the status. The pool once took that machine for surplus.
seed: 3333
crossplane:
  maxIdle: 1m
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
steps:
- {edit: {autoscaling: {maxReplicas: 1, pods: {headroom: 1}}}}
- {stop: {afterWrites: 3, down: 3m}}
- {after: 3m, workloadController: true}
- {after: 12m}
