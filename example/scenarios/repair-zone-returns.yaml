description: A zone that goes silent as one is left alone, while repair goes on elsewhere. Its return causes no burst.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.38"}
  - {zone: c, price: "0.38"}
pool:
  replicas: 9
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
steps:
- settle: 30m
- mark: true
- {break: {fault: ZoneOutage, zone: c}, for: 50m}
- {after: 5m, break: {fault: Hung, zone: a, first: 1}}
- after: 40m
  expect:
    {ready: 6, ran: {HostHardReboot: 1}, launched: 0, drains: 0,
     conditions: {MachinesHealthy: {status: False, reason: ZoneSilent, message: zone c}}}
- {note: One host does not come back with the rest, break: {fault: Hung, zone: c, first: 1}}
- {after: 14m, note: It gets its tolerance anew, expect: {ready: 8, ran: {HostHardReboot: 1}}}
- settle: 30m
- expect: {ready: 9, ran: {HostHardReboot: 2}, launched: 0, drains: 0, conditions: {MachinesHealthy: {status: True}}}
