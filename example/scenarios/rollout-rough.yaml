description: Ten machines roll while caches lag, events are dropped, and the function and Crossplane are killed.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.38"}
  - {zone: c, price: "0.38"}
pool:
  replicas: 10
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
steps:
- settle: 30m
- mark: true
- class: {name: general, revision: v2}
- stop: {afterWrites: 1, down: 1m}
- {after: 5m, lag: {MachinePool: 60s, Node: 30s}, for: 20m}
- {after: 5m, functionDown: true, for: 3m}
- {after: 5m, stop: {afterWrites: 2, down: 30s}}
- {after: 15m, lag: {MachineAllocation: 60s, Job: 45s}, for: 20m}
- {after: 5m, functionDown: true, for: 1m}
- {after: 5m, dropEvents: true, for: 15m}
- settle: 3h
- expect:
    {machines: [{revision: v2, count: 10}], launched: 10, lowestReady: 10, peakHosts: 11, nodes: 10, jobs: 0,
     skew: {topology.kubernetes.io/zone: 1}}
