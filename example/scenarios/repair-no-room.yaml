description: At the platform's limit, a dead machine is released first. Pauses, windows and do-not-disrupt do not hold repair back.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
input:
  limits: {maxReplicas: 3}
pool:
  replicas: 3
  classes: [{name: general}]
  disruption:
    paused: true
    windows: [{schedule: 0 1 * * SUN, duration: 4h}]
steps:
- settle: 30m
- mark: true
- annotate: {machines: [0], with: do-not-disrupt}
- break: {fault: Dead, machines: [0]}
- until: {released: 1}
- expect: {launched: 0}
- settle: 30m
- expect: {ready: 3, launched: 1, peakMachines: 3, lowestReady: 2}
