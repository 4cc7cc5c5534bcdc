description: A response may be reused for its TTL, so that is at most half the time to the nearest deadline, and never under 5 s.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 2
  classes: [{name: general}]
  disruption:
    windows: [{schedule: 0 1 * * *, duration: 1h}]
steps:
- {at: 30m, expect: {ready: 2, ttl: 60}}

# A new label on a Node brings a pass one second later.
- {at: 59m29s, label: {machines: [0], set: {look: "1"}}}
- {after: 2s, note: The window opens in 30 s, expect: {ttl: 5..15}}
- {at: 1h59m39s, label: {machines: [0], set: {look: "2"}}}
- {after: 2s, note: The window closes in 20 s, expect: {ttl: 5..10}}
- {at: 1h59m57s, label: {machines: [0], set: {look: "3"}}}
- {after: 2s, note: The window closes in 2 s, expect: {ttl: 5}}
- mark: true
- {at: 2h, class: {name: general, revision: v2}}
- {after: 10m, expect: {launched: 0, ttl: 60, conditions: {MachinesUpToDate: {reason: OutsideWindow}}}}

# The Node shows the silence after 40 s, and is then tolerated for ten minutes.
- break: {fault: Hung, machines: [1]}
- {after: 10m20s, label: {machines: [0], set: {look: "4"}}}
- {after: 2s, note: The tolerance ends in 20 s, expect: {ttl: 5..10, mostRuns: 0}}
- {until: {ran: {HostHardReboot: 1}}, within: 30s}
