description: A hung host gets one hard reboot once its tolerance has passed. A short silence gets nothing.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- {break: {fault: Hung, machines: [1]}, for: 9m}
- {after: 5m, expect: {conditions: {MachinesHealthy: {status: False, reason: Unhealthy}, Ready: {status: False}}}}
- {after: 16m, break: {fault: Hung, machines: [1]}}
- {after: 10m30s, note: "It had been healthy for ten minutes, so the tolerance began afresh", expect: {operations: 0, mostRuns: 0}}
- {until: {ran: {HostHardReboot: 1}, conditions: {MachinesHealthy: {reason: Repairing}}}, within: 1m}
- settle: 30m
- expect:
    {ready: 5, launched: 0, drains: 0, mostRuns: 1, operations: 0, conditions: {MachinesHealthy: {status: True}},
     events: [{reason: MachineRebooting, count: 1}, {reason: MachineRecovered, count: 1}]}
- {note: It hangs again within the hour, break: {fault: Hung, machines: [1]}}
- settle: 1h
- expect: {ready: 5, launched: 1, mostRuns: 1, events: [{reason: MachineLeaving, message: again after a reboot, count: 1}]}
