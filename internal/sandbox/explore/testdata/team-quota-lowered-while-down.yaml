description: The quota is lowered between a written grant and its reading. Nothing is bought on it.
seed: 5379
crossplane:
  maxIdle: 20s
classes:
- name: one
  offerings:
  - {}
tenant:
  classes: [{name: one}]
requests:
  p: {capacity: {cpu: "13"}, limits: {maxReplicas: 1}}
steps:
- {after: 1m5s, editRequests: {s: {replicas: 1}}}
- {stop: {afterWrites: 1, down: 3m}}
- {after: 58s, editTenant: {quota: {machines: 0}}}
- {after: 20m, expect: {launched: 1}}
