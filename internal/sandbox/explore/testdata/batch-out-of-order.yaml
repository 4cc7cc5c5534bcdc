description: A later disruption of a batch does not start before an earlier one, on which its budget rests.
seed: 88
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 1s, join: 15s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 2
steps:
- {after: 5m}
- {lag: {all: 20s}}
- {class: {name: one, revision: v3}}
- {edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {after: 2m44s}
