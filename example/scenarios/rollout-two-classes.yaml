description: >-
  A broken revision of one class takes no old machine, although maxUnavailable allows a dip, the other class is up to date,
  and dearer machines of that class would work. The pool can still grow there.
classes:
- {name: cheap, offerings: [{zone: a, price: "0.38"}]}
- {name: dear, offerings: [{zone: b, price: "3.80"}]}
pool:
  replicas: 4
  classes: [{name: cheap}, {name: dear}]
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 2}]}
  disruption: {maxSurge: 1, maxUnavailable: 2}
steps:
- settle: 30m
- expect: {machines: [{class: cheap, count: 3}, {class: dear, count: 1}]}
- mark: true
- class: {name: cheap, revision: v2, defect: NeverReady}
- after: 3h
  expect:
    lowestReady: 4
    launches: [{class: dear, count: 0}]
    machines: [{class: cheap, revision: v1, count: 3}]
    conditions: {MachinesUpToDate: {reason: RolloutHalted, message: class cheap}}
- scale: 5
- {until: {ready: 5, machines: [{class: dear, count: ">=2"}]}, within: 1h}
- class: {name: cheap, revision: v3, defect: null}
- settle: 2h
- expect: {ready: 5, machines: [{revision: v1, class: cheap, count: 0}]}
