description: Eight of twelve spot hosts are evicted at once and spot sells out. The pool falls back to on-demand, and trades back later.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: a, price: "0.11", spot: true}
  - {zone: b, price: "0.38"}
  - {zone: b, price: "0.12", spot: true}
pool:
  replicas: 12
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
    spot: {percent: 100, fallback: true}
  disruption: {maxSurge: 2}
steps:
- settle: 30m
- expect: {ready: 12, machines: [{spot: true, count: 12}]}

- mark: true
- {note: Spot sells out, offerings: {spot: true, set: {stock: 0}}}
- {note: Eight hosts are evicted, break: {fault: Evicted, first: 8}}
# The repair brake would take one at a time, with five minutes between them.
- until: {ready: 12, machines: [{spot: false, phase: Ready, count: 8}]}
  within: 30m
- settle: 30m
- expect:
    hosts: 12
    leaked: 0
    ran: {HostHardReboot: 0}
    skew: {topology.kubernetes.io/zone: 0}
    status: {spotReplicas: 4}
    conditions: {CapacityAvailable: {status: True, reason: SpotFallback, message: 8 of the 12}}

- mark: true
- {note: Spot is back, offerings: {spot: true, set: {stock: null}}}
- until: {hosts: 12, machines: [{spot: true, phase: Ready, count: 12}]}
  within: 3h
- settle: 30m
- expect:
    lowestReady: 12
    peakHosts: "<=14"
    drains: 8
    skew: {topology.kubernetes.io/zone: 0}
    conditions: {CapacityAvailable: {reason: Available}}
