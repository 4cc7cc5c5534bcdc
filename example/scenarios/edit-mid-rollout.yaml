description: Halfway from template 1 to 2, one edit selects template 3 and raises six machines to nine.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
  template: {node: {labels: {template: one}}}
steps:
- settle: 30m
- edit: {template: {node: {labels: {template: two}}}}
- until: {machines: [{labels: {template: two}, phase: Ready, count: 3}]}
- mark: true
- edit: {replicas: 9, template: {node: {labels: {template: three}}}}
- until: {ready: ">=9"}
- expect: {lowestReady: ">=6", peakMachines: 10}
- settle: 2h
- expect:
    launched: 9
    launches: [{labels: {template: three}, count: 9}]
    machines: [{labels: {template: three}, phase: Ready, count: 9}]
    hosts: 9
    lowestReady: ">=6"
    peakMachines: 10
