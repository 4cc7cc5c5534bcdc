description: A stale pass that erases a machine's first readiness causes no second reboot.
seed: 3489
crossplane:
  maxIdle: 2m
cloud:
  latency: {launch: 1s, join: 1s, silence: 15s}
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {memory: 16Gi}
  classes: [{name: one}]
steps:
- {lag: {all: 1m}}
- {after: 31s, break: {fault: Dead}}
- {after: 1m40s}
- {after: 1m5s}
- {after: 1m40s}
- {after: 31s}
- {after: 11m}
