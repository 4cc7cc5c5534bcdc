description: The drain of an allocation's earlier Node is no proof for the Node that it has when it is made again.
seed: 13880
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 1s, join: 5s, release: 5s, drain: 5s}
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {cpu: "8"}
  classes: [{name: one}]
steps:
- {after: 1m40s, delete: {object: Allocation}}
- {after: 3s, lag: {Node: 2s, all: 1m}}
- {release: {}}
- {after: 1m40s}
