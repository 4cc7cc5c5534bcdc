description: Twenty hosts never register. Each goes at readyTimeout, and retries fall to one probe, ever later, across restarts.
classes:
- name: general
  defect: NeverJoins
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 20
  classes: [{name: general}]
steps:
- {at: 10m, note: The function restarts, functionDown: true, for: 2m}
- {at: 19m50s, expect: {hosts: 20, released: 0, ready: 0}}
- {at: 24m, expect: {hosts: 0, launched: 20, released: 20, drains: 0}}
- expect:
    conditions: {Ready: {status: False}, CapacityAvailable: {status: False, reason: CoolingDown, message: ReadyTimeout}}

# Each probe has its 20 minutes. The waits between them are 5, 10, 20 and 40.
- mark: true
- {until: {launched: 1}, within: 3m}
- {until: {released: 1}, within: 21m}
- {after: 9m50s, expect: {launched: 1}}
- {until: {launched: 2}, within: 1m}
- {until: {released: 2}, within: 21m}
- {after: 5m, note: The function restarts, functionDown: true, for: 2m}
- {after: 14m50s, expect: {launched: 2}}
- {until: {launched: 3}, within: 1m}
- {until: {released: 3}, within: 21m}
- {after: 1m, note: Crossplane restarts, stop: {afterWrites: 0, down: 2m}}
- {after: 38m50s, expect: {launched: 3, peakHosts: 1}}

- {note: The network is mended, class: {name: general, defect: null}}
- {until: {ready: 20}, within: 15m}
- expect: {launched: 23, peakHosts: 20, leaked: 0}
