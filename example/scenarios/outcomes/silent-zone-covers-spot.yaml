description: All the on-demand machines of a zone fall silent, so the silence of the spot hosts beside them is the network's too.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.40"}
  - {zone: a, price: "0.10", spot: true}
  - {zone: b, price: "0.40", unavailable: true}
  - {zone: b, price: "0.10", spot: true, unavailable: true}
pool:
  replicas: 4
  classes: [{name: general}]
  placement: {spot: {percent: 50, fallback: true}}
steps:
# Each zone gets two on-demand machines and two spot.
- settle: 30m
- offerings: {zone: a, set: {unavailable: true}}
- offerings: {zone: b, set: {unavailable: false}}
- {after: 1m, scale: 8}
- settle: 30m
- offerings: {zone: a, set: {unavailable: false}}
- expect: {machines: [{zone: a, spot: false, count: 2}, {zone: a, spot: true, count: 2}, {zone: b, count: 4}]}
- mark: true
- {break: {fault: ZoneOutage, zone: a}, for: 45m}
- {after: 40m, expect: {ready: 4, conditions: {MachinesHealthy: {status: False, reason: ZoneSilent}}}}
- {after: 30m, expect: {ready: 8, launched: 0, released: 0, drains: 0, mostRuns: 0}}
