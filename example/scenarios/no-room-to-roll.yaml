description: Eight outdated machines, and a platform limit of eight. They wait for maxUnavailable, and then go one by one.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
input:
  limits: {maxReplicas: 8}
pool:
  replicas: 8
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- class: {name: general, revision: v2}
- after: 1h
  expect:
    {launched: 0, released: 0, drains: 0, lowestReady: 8,
     conditions: {MachinesUpToDate: {status: False, reason: RolloutBlocked, message: limits.maxReplicas}, Ready: {status: True}}}
- expect: {conditions: {MachinesUpToDate: {message: disruption.maxUnavailable}}}

- edit: {disruption: {maxUnavailable: 1}}
- until: {released: 1}
- expect: {launched: 0, conditions: {Ready: {status: True}}}
- settle: 2h
- expect: {machines: [{revision: v2, count: 8}], launched: 8, drains: 8, peakMachines: 8, peakHosts: 8, lowestReady: 7}
