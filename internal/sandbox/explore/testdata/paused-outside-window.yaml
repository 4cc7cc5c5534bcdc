description: A paused pool outside its windows stays quiet.
seed: 2565
crossplane:
  maxIdle: 2m
classes:
- name: two
  offerings:
  - {}
pool:
  classes: [{name: two}]
  disruption: {paused: true, windows: [{duration: 2m, schedule: '*/20 * * * *'}]}
  replicas: 1
steps:
- {settle: 2h}
- {edit: {template: {node: {labels: {release: r1}}}}}
- {after: 5h}
