description: Consolidation waits for a pause to end, and passes over a protected machine.
classes:
- name: general
  offerings:
  - {name: old, zone: a, price: "0.40"}
  - {name: new, zone: b, price: "0.45"}
pool:
  replicas: 3
  classes: [{name: general}]
  placement:
    consolidation: {minSavingsPercent: 20}
  disruption: {paused: true}
steps:
- settle: 30m
- mark: true
- annotate: {machines: [1], with: do-not-disrupt}
- offerings: {name: new, set: {price: "0.32"}}
- {after: 1h, expect: {launched: 0}}

- edit: {disruption: {paused: false}}
- settle: 1h
- expect:
    launched: 2
    lowestReady: 3
    peakHosts: 4
    machines: [{offering: old, machines: [1], count: 1}, {offering: new, count: 2}]
    events: [{reason: MachineLeaving, message: Consolidation, count: 2}]
