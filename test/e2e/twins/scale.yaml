description: A pool spread over two zones grows, shrinks and empties.
classes:
- name: twin-scale
  offerings:
  - {zone: a, price: "0.30"}
  - {zone: b, price: "0.40"}
pool:
  replicas: 2
  classes: [{name: twin-scale}]
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
steps:
- settle: 30m
- scale: 4
- settle: 30m
- scale: 1
- settle: 30m
- expect: {launched: 4, machines: [{zone: a, count: 1}]}
- scale: 0
- settle: 30m
- expect: {hosts: 0, nodes: 0}
