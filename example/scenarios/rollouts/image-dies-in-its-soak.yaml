description: In a pool of 200, an image that dies ten minutes into its soak costs one launch and no capacity.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
pool:
  replicas: 200
  classes: [{name: prod}]
  disruption:
    maxSurge: 10%
    rollout:
      steps: [{machines: 1, soak: 1h}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- until: {status: {rollout: {waitingFor: Soak}}}
- {after: 10m, break: {fault: Dead, revision: v2}}
- after: 3h
  expect:
    launched: 1
    lowestReady: 200
    hosts: 200
    status: {rollout: {waitingFor: Approval}}
    conditions: {MachinesUpToDate: {reason: RolloutHalted, message: "-200"}}
