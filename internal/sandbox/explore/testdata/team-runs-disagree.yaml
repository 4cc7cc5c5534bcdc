description: Two runs of reconciles know of different grants. The pool releases nothing for that.
seed: 4319
crossplane:
  maxIdle: 20s
classes:
- name: one
  offerings:
  - {}
tenant:
  classes: [{name: one}]
  quota: {machines: 2}
requests:
  p: {replicas: 1}
steps:
- {lag: {MachinePool: 45s, MachineRequest: 30s, MachineTenant: 45s}}
- {after: 30s, editRequests: {p: {replicas: 2}}}
- {after: 1m5s, editRequests: {r: {replicas: 1}}}
- {editRequests: {p: null}}
- {after: 58s, editRequests: {p: {replicas: 2}}}
- {after: 6m}
- {after: 10m, expect: {launched: 2, released: 0}}
