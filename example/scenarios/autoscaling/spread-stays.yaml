description: Pods that are tied to a zone tip the spread. The pool says that it will swap no machine for that.
classes: [{name: general, offerings: [{zone: a, price: "0.40"}, {zone: b, price: "0.40"}]}]
pool:
  classes: [{name: general}]
  autoscaling: {maxReplicas: 6, pods: {}}
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
steps:
- workloadController: true
- pods: {name: db, count: 3, cpu: 6, zone: b}
- after: 30m
  expect: {hosts: 3, launched: 3, conditions: {CapacityAvailable: {reason: SpreadRelaxed, message: only as it grows or shrinks}}}
