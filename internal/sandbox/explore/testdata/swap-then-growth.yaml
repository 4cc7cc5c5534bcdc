description: A pool that grows in the middle of a rebalance still ends balanced.
seed: 846
crossplane:
  latency: 3s
  maxIdle: 10m
classes:
- name: one
  offerings:
  - {zone: a}
  - {zone: b, cpu: 1}
pool:
  capacity: {cpu: "20"}
  classes: [{name: one}]
steps:
- {after: 1m5s, stop: {afterWrites: 0, down: 20s}}
- {after: 20s, edit: {capacity: null, replicas: 4}}
- {after: 31s}
- {after: 10s, edit: {placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}}}
- {after: 31s}
- {edit: {replicas: 5}}
- {settle: 12h}
