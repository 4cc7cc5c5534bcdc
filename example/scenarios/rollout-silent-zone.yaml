description: A rollout leaves the machines of a silent zone their hour, as repair does.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
steps:
- settle: 30m
- break: {fault: ZoneOutage, zone: a}
- {after: 2m, class: {name: general, revision: v2}}
- {after: 50m, expect: {machines: [{zone: a, revision: v1, phase: Unready, count: 3}]}}
- heal: true
- {until: {ready: 6, machines: [{revision: v1, count: 0}]}, within: 2h}
