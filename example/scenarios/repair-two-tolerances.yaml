description: A Node that was long NotReady and then goes silent gets the tolerance for silence from that moment.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
  repair:
    conditions: [{type: Ready, status: "False", for: 2h}, {type: Ready, status: Unknown, for: 15m}]
steps:
- settle: 30m
- break: {fault: BadCondition, condition: Ready=False, machines: [0]}
- {after: 30m, break: {fault: Hung, machines: [0]}}
- {after: 15m, expect: {ran: {HostHardReboot: 0}}}
- {until: {ran: {HostHardReboot: 1}}, within: 5m}
