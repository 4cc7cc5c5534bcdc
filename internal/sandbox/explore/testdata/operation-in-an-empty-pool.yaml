description: An operation once drained a machine again and again, in a pool that was to be empty and could not release it.
seed: 1026
crossplane:
  maxIdle: 10m
classes:
- name: one
  labels:
    tier: general
  site: west
  offerings:
  - {}
pool:
  classes: [{matchLabels: {tier: general}}]
  replicas: 1
steps:
- {after: 3m, edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {credentials: {site: west, count: 2}}
- {scale: 0}
- {settle: 12h}
