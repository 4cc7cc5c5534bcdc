description: A stale view of a released allocation does not release, undrained, the host that was made again under its name.
seed: 13880
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 1s, join: 5s, release: 5s}
classes:
- name: one
  offerings:
  - {}
pool:
  capacity: {cpu: "8"}
  classes: [{name: one}]
steps:
- {after: 1m40s, delete: {object: Allocation}}
- {lag: {Node: 2s, all: 1m}}
- {release: {}}
- {after: 1m40s}
