description: Two spreads and a spot share hold through growth, a rollout, a repair and a scale-down, with no swap to mend them.
classes:
- name: east
  site: east
  offerings:
  - {zone: east-a, price: "0.38"}
  - {zone: east-a, price: "0.12", spot: true}
  - {zone: east-b, price: "0.39"}
  - {zone: east-b, price: "0.15", spot: true}
- name: west
  site: west
  offerings:
  - {zone: west-a, price: "0.45"}
  - {zone: west-a, price: "0.20", spot: true}
  - {zone: west-b, price: "0.47"}
  - {zone: west-b, price: "0.19", spot: true}
pool:
  replicas: 6
  classes: [{name: east}, {name: west}]
  placement:
    spread:
    - {topologyKey: topology.kubernetes.io/zone}
    - {topologyKey: machines.fn.crossplane.io/site}
    spot: {percent: 50, fallback: true}
  disruption: {maxSurge: 2}
  repair: {rebootFirst: false}
steps:
- settle: 30m
- expect: {machines: [{class: east, count: 3}, {spot: true, count: 3}], skew: {topology.kubernetes.io/zone: 1}}

- scale: 12
- settle: 30m
- expect: {launched: 12, machines: [{class: east, count: 6}, {spot: true, count: 6}], skew: {topology.kubernetes.io/zone: 0}}

- mark: true
- class: {name: west, revision: v2}
- settle: 3h
- expect: {launched: 6, lowestReady: 12, machines: [{revision: v2, count: 6}, {spot: true, count: 6}], skew: {topology.kubernetes.io/zone: 0}}

- mark: true
- break: {fault: Dead, zone: west-b, first: 1}
- settle: 1h
- expect: {launched: 1, ready: 12, machines: [{spot: true, count: 6}], skew: {topology.kubernetes.io/zone: 0}}

- mark: true
- scale: 4
- settle: 1h
- expect: {launched: 0, hosts: 4, machines: [{spot: true, count: 2}], skew: {topology.kubernetes.io/zone: 0}}
