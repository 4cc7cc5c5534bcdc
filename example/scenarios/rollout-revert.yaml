description: Reverting an edit halfway keeps the old machines that are left, and replaces only the new ones.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- edit: {template: {node: {labels: {team: batch}}}}
- until: {released: 2}
- edit: {template: null}
- settle: 1h
- expect:
    machines: [{machines: [0, 1, 2, 3, 4, 5], count: 4}, {labels: {team: batch}, count: 0}]
    launched: 4
    lowestReady: 6
    peakHosts: 7
