description: A run of reconciles has not seen a grant, and writes none. The pool keeps its machines.
seed: 3659
crossplane:
  maxIdle: 2m
classes:
- name: one
  offerings:
  - {}
tenant:
  classes: [{name: one}]
  quota: {machines: 3}
requests:
  p: {replicas: 1}
  q: {replicas: 3}
steps:
- {lag: {MachinePool: 5s, MachineTenant: 5s}}
- {after: 3s, editRequests: {p: {replicas: 0}}}
- {after: 30s}
- {after: 10m, expect: {hosts: 3, released: 0}}
