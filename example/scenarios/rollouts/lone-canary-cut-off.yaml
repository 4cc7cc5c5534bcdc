description: An outage halts nothing, even where the canary is all that its zone has.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.40"}
  - {zone: c, price: "0.42"}
pool:
  replicas: 3
  classes: [{name: prod}]
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
  disruption:
    maxSurge: 0
    maxUnavailable: 1
    rollout:
      by: topology.kubernetes.io/zone
      steps: [{machines: 1, soak: 1h}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- until: {status: {rollout: {waitingFor: Soak}}}
- {after: 10m, break: {fault: ZoneOutage, zone: a}, for: 4m}
- {after: 55m, expect: {launched: 1, status: {rollout: {waitingFor: Soak}}}}
- settle: 3h
- expect: {launched: 3, events: [{reason: RolloutHalted, count: 0}]}
