description: A Node that is deleted during its drain, and rejoins, is drained again.
seed: 19888
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 15s, join: 15s}
classes:
- name: one
  labels:
    generation: "5"
  offerings:
  - {}
pool:
  classes: [{query: generation >= 5}]
  replicas: 1
steps:
- {after: 1m}
- {lag: {Node: 1m}}
- {edit: {replicas: 0}}
- {after: 3s, delete: {object: Node}}
- {after: 6m}
