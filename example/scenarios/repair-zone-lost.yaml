description: A zone that stays silent for over an hour while others answer is bought elsewhere, with no reboot and no brake.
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
- {until: {conditions: {MachinesHealthy: {reason: Repairing}}}, within: 2m}
- {until: {ready: 9, machines: [{zone: c, count: 0}]}, within: 15m}
- expect: {peakDisrupted: 3, lowestReady: 6, peakHosts: "<=10", mostRuns: 0}
