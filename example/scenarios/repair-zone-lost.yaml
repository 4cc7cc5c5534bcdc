description: A zone that stays silent for over an hour is given up, one machine at a time.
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
- break: {fault: ZoneOutage, zone: c}
- {after: 1h, expect: {mostRuns: 0, launched: 0, drains: 0}}
- {until: {ran: {HostHardReboot: 1}, conditions: {MachinesHealthy: {reason: RepairSlowed}}}, within: 2m}
- {until: {ready: 9, machines: [{zone: c, count: 0}]}, within: 3h}
- expect: {peakDisrupted: 1, lowestReady: 6, peakHosts: "<=10", mostRuns: 1}
