# machines simulate example/scenarios/tour.yaml --plot tour.svg
# The shapes and prices are illustrative.
description: A pool grows, meets a stockout, takes a new image, loses a host, reboots and shrinks.
classes:
- name: general
  offerings:
  - {zone: a, cpu: 8, price: "0.38"}
  - {zone: b, cpu: 8, price: "0.38"}
  - {zone: c, cpu: 8, price: "0.40"}
pool:
  replicas: 6
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
    maxHourlyCost: {amount: "5.00", currency: USD}
  disruption: {maxSurge: 2}
steps:
- settle: 15m
- expect: {ready: 6, skew: {topology.kubernetes.io/zone: 0}}

- {at: 15m, note: Zone c sells out, offerings: {zone: c, set: {stock: 2}}}
- {at: 20m, note: Scale to 9, scale: 9}
- until: {ready: 9, conditions: {CapacityAvailable: {reason: SpreadRelaxed}}}
- {at: 30m, note: Zone c has stock again, offerings: {zone: c, set: {stock: null}}}
- until: {hosts: 9, ready: 9, skew: {topology.kubernetes.io/zone: 0}}

- mark: true
- {at: 55m, note: New host image, class: {name: general, revision: v2}}
- {after: 5m, note: Crossplane is killed, stop: {afterWrites: 1, down: 1m}}
- settle: 1h
- expect: {machines: [{revision: v2, count: 9}], lowestReady: 9, peakHosts: 11}

- mark: true
- {at: 1h40m, note: A host hangs, break: {fault: Hung, zone: a, first: 1}}
- settle: 1h
- expect: {ready: 9, launched: 0, ran: {HostHardReboot: 1}}

- mark: true
- at: 2h5m
  note: Reboot the fleet, three at a time
  edit:
    operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 3}]
- settle: 1h
- expect: {ran: {HostSoftReboot: 9}, mostRuns: 1, lowestReady: 6, cordoned: 0}

- {at: 2h30m, note: Scale to 3, scale: 3}
- settle: 30m
- expect: {hosts: 3, skew: {topology.kubernetes.io/zone: 0}, leaked: 0}
