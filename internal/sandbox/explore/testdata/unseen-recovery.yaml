description: A Node that recovers and fails again while Crossplane is down gets its tolerance anew.
seed: 4404
crossplane:
  maxIdle: 10m
cloud:
  latency: {join: 1s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 1
steps:
- {after: 1m40s, stop: {afterWrites: 1, down: 12m}}
- {lag: {all: 1m}}
- {break: {fault: Hung}, for: 50s}
- {after: 12m, functionDown: true, for: 20s}
- {after: 20s, break: {fault: Dead}}
- {settle: 12h}
