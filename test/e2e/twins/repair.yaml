description: A host that hangs is rebooted, and stays in the pool.
classes:
- {name: twin-repair, offerings: [{zone: a, price: "0.40"}]}
pool:
  replicas: 2
  classes: [{name: twin-repair}]
  repair: {conditions: [{type: Ready, status: Unknown, for: 10s}]}
steps:
- settle: 30m
- break: {fault: Hung, machines: [0]}
- settle: 1h
- expect: {ready: 2, launched: 2, ran: {HostHardReboot: 1}}
