description: An allocation is read live and then, older, from the cache. No release rests on the live view.
seed: 296
crossplane:
  maxIdle: 2m
cloud:
  latency: {launch: 5s, join: 1s}
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {cpu: "12"}
  classes: [{name: one}]
steps:
- {edit: {disruption: {drain: {mode: None}}}}
- {after: 1m40s, lag: {MachineAllocation: 1m}}
- {class: {name: one, revision: v3}}
- {after: 12m}
