description: The surge machine fails, and its release takes 30 minutes. There is never a twelfth host.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 10
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- class: {name: general, revision: v2, defect: NeverReady, latency: {release: 30m}}
- {until: {released: 1}, within: 25m}
# The cool-down ends after five minutes. Only the unconfirmed release holds the next launch back.
- class: {name: general, defect: null}
- {after: 29m, expect: {launched: 1, hosts: 11, machines: [{phase: Releasing, count: 1}]}}
- {until: {launched: 2}, within: 3m}
- class: {name: general, latency: null}
- settle: 3h
- expect: {machines: [{revision: v2, count: 10}], peakHosts: 11, peakMachines: 11, lowestReady: 10}
