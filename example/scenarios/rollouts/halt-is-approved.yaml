description: A halt stands until its own token is approved. An outage of the network halts nothing.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.40"}
  - {zone: c, price: "0.42"}
pool:
  replicas: 6
  classes: [{name: prod}]
  disruption:
    maxSurge: 10%
    rollout:
      steps: [{machines: 1, soak: 1h}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- until: {status: {rollout: {waitingFor: Soak}}}
- {after: 5m, break: {fault: ZoneOutage, zone: c}, for: 15m}
- {after: 1s, break: {fault: ZoneOutage, zone: b}, for: 15m}
- {after: 1s, break: {fault: ZoneOutage, zone: a}, for: 15m}
- {after: 30m, expect: {status: {rollout: {waitingFor: Soak}}, events: [{reason: RolloutHalted, count: 0}]}}
- break: {fault: Dead, revision: v2}
- {after: 2h, expect: {launched: 1, events: [{reason: RolloutHalted, count: 1}], status: {rollout: {waitingFor: Approval}}}}
- approve: true
- settle: 4h
- expect: {launched: 7, machines: [{revision: v2, count: 6}]}
