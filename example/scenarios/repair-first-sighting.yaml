description: The tolerance runs from the function's first sighting, so its own outage makes no machine overdue.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- {functionDown: true, for: 30m}
- break: {fault: Hung, machines: [0]}
- {after: 39m50s, expect: {operations: 0, launched: 0}}
- {until: {ran: {HostHardReboot: 1}}, within: 2m}
- settle: 30m
- expect: {ready: 5, launched: 0}
