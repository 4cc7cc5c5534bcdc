description: A new machine whose class has just become unusable is not counted as having no capacity.
seed: 470
crossplane:
  maxIdle: 10m
classes:
- name: one
  site: west
  offerings:
  - {price: "0.20"}
- name: two
  offerings:
  - {}
pool:
  capacity: {cpu: "8"}
  classes: [{name: two}, {name: one}]
steps:
- {after: 3s, lag: {MachineAllocation: 35s}}
- {edit: {capacity: {cpu: "16"}}}
- {after: 10s, credentials: {site: west, count: 0}}
- {after: 12m}
