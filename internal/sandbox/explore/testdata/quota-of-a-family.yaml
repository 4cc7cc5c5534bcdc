description: A quota met in one zone is the family's, so the rollout does not surge into another and lose its spread.
seed: 28484
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 1s, join: 1s, release: 5s, drain: 1s}
classes:
- name: one
  offerings:
  - {instanceType: c5.2xlarge, zone: a}
  - {instanceType: c5.2xlarge, zone: b}
pool:
  classes: [{name: one}]
  disruption: {maxUnavailable: 1}
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
  replicas: 6
steps:
- {class: {name: one, quota: 6}}
- {settle: 2h}
- {edit: {template: {node: {labels: {release: r1}}}}}
- {settle: 3h}
