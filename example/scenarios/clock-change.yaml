description: Drift appears on Thursday. The window opens on the Sunday when Chicago's clocks go back, and lasts four hours, not five.
start: 2030-10-31T12:00:00Z
crossplane: {maxIdle: 1h}
cloud:
  offeringTTL: 6h
  latency: {join: 15m}
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 20
  classes: [{name: general}]
  disruption:
    windows: [{schedule: 0 1 * * SUN, duration: 4h, timeZone: America/Chicago}]
steps:
- settle: 1h
- mark: true
- class: {name: general, revision: v2}
- at: 2d17h59m
  note: Nothing has started by 00:59 CDT
  expect:
    launched: 0
    drains: 0
    status: {nextWindow: "2030-11-03T06:00:00Z"}
    conditions: {MachinesUpToDate: {reason: OutsideWindow, message: "2030-11-03T06:00:00Z"}}
- {at: 2d19h, expect: {launched: ">=1", status: {nextWindow: null}}}
- {at: 2d21h30m, mark: true}
- {at: 2d22h, note: The window is still in use in its last half hour, expect: {launched: ">=1"}}
- mark: true
- at: 9d18h59m
  note: Nothing starts from 04:00 CST until the next Sunday
  expect: {launched: 0, hosts: 20, machines: [{revision: v1, count: ">=3"}], status: {nextWindow: "2030-11-10T07:00:00Z"}}
- {until: {machines: [{revision: v2, count: 20}], hosts: 20}, within: 4h}
- expect: {lowestReady: 20, peakHosts: 21}
