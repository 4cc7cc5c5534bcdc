description: A scale-down arrives while runs of passes are deciding on one outdated machine. They must not go on to want different things.
seed: 19957
crossplane:
  maxIdle: 2m
cloud:
  latency: {release: 3m0s, reboot: 3m0s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  disruption: {maxUnavailable: 1, windows: [{duration: 8m, schedule: '*/10 * * * *'}]}
  replicas: 3
steps:
- {after: 5m}
- {lag: {all: 35s}}
- {edit: {template: {node: {labels: {release: r1}}}}}
- {edit: {operations: [{id: op2, kind: HostSoftReboot}]}}
- {after: 45s, annotate: {any: 1, with: remove-first}}
- {after: 4m14s}
- {edit: {template: {node: {labels: {release: r3}}}}}
- {after: 1m38s, edit: {replicas: 2}}
- {after: 15m}
