description: A run of reconciles never sees the version that was granted, only the invalid one after it.
seed: 3249
crossplane:
  maxIdle: 20s
classes:
- name: one
  offerings:
  - {}
tenant:
  classes: [{name: one}]
requests:
  p: {replicas: 0}
steps:
- {after: 8m}
- {lag: {MachineTenant: 1m}}
- {editRequests: {p: {replicas: 2}}}
- {after: 30s, editRequests: {p: {classes: []}}}
- {after: 1m15s}
- {after: 10m, expect: {released: 0}}
