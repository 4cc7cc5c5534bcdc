description: The replace annotation keeps to the budgets, but waits for no window and no do-not-disrupt.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
  disruption:
    windows: [{schedule: 0 1 * * SUN, duration: 4h}]
steps:
- settle: 30m
- mark: true
- annotate: {machines: [0], with: do-not-disrupt}
- annotate: {machines: [0, 1], with: replace}
- annotate: {machines: [2], with: replace, object: Node}
- settle: 1h
- expect:
    machines: [{machines: [0, 1, 2], count: 0}, {machines: [3], count: 1}]
    launched: 3
    drains: 3
    lowestReady: 4
    peakHosts: 5
    events: [{reason: MachineLeaving, message: Replace, count: 3}]
