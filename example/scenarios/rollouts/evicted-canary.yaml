description: The eviction of a canary halts nothing. Its successor soaks afresh.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, spot: true, price: "0.12"}
pool:
  replicas: 4
  classes: [{name: prod}]
  disruption:
    maxSurge: 10%
    rollout:
      steps: [{machines: 1, soak: 1h}]
  placement: {spot: {percent: 100, fallback: false}}
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- until: {status: {rollout: {waitingFor: Soak}}}
- {after: 40m, break: {fault: Evicted, revision: v2}}
- {after: 50m, expect: {launched: 2, machines: [{revision: v1, count: 4}], status: {rollout: {waitingFor: Soak}}}}
- settle: 3h
- expect: {machines: [{revision: v2, count: 4}], events: [{reason: RolloutHalted, count: 0}]}
