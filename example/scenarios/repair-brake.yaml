description: Past maxUnhealthy, repair takes one machine at a time with a pause between, down to the last.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 10
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- {note: Two are within the default of 20%, break: {fault: Hung, machines: [0, 1]}}
- {after: 11m, expect: {ran: {HostHardReboot: 2}, conditions: {MachinesHealthy: {reason: Repairing}}}}
- settle: 30m

- mark: true
- break: {fault: Hung, machines: [2, 3, 4, 5, 6]}
- {after: 11m, expect: {ran: {HostHardReboot: 1}, conditions: {MachinesHealthy: {reason: RepairSlowed}}}}
- until: {ready: 6}
- {after: 4m50s, expect: {ran: {HostHardReboot: 1}}}
- {until: {ran: {HostHardReboot: 2}}, within: 2m}
- until: {ready: 8}
- {after: 4m50s, note: The last two are not taken together, expect: {ran: {HostHardReboot: 3}}}
- settle: 1h
- expect: {ready: 10, ran: {HostHardReboot: 5}, peakDisrupted: 1, launched: 0, conditions: {MachinesHealthy: {status: True}}}
