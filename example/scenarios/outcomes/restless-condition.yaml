description: A condition stays bad while its reason and lastTransitionTime move. Repair starts ten minutes after the first sighting.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
  repair:
    conditions: [{type: GPUHealthy, status: "False", for: 10m}]
steps:
- settle: 30m
- mark: true
- break: {fault: RestlessCondition, condition: GPUHealthy=False, machines: [0]}
- {after: 9m50s, expect: {mostRuns: 0, launched: 0}}
- {until: {ran: {HostHardReboot: 1}}, within: 90s}
- after: 30m
  note: The reboot did not help
  expect: {ready: 5, hosts: 5, machines: [{machines: [0], count: 0}], ran: {HostHardReboot: 1}, launched: 1, released: 1}
