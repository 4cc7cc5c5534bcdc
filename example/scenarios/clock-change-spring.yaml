description: When Chicago's clocks go forward, a window that opens at 01:00 still lasts four hours.
start: 2030-03-10T05:00:00Z
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 2
  classes: [{name: general}]
  disruption:
    windows: [{schedule: 0 1 * * SUN, duration: 4h, timeZone: America/Chicago}]
steps:
- settle: 30m
- mark: true
- class: {name: general, revision: v2}
- {at: 1h59m50s, expect: {launched: 0, status: {nextWindow: "2030-03-10T07:00:00Z"}}}
- {at: 2h0m10s, expect: {launched: 1}}
- {at: 5h59m, note: A new image at 05:59 CDT, class: {name: general, revision: v3}}
- at: 7h
  expect: {machines: [{revision: v3, count: 1}], hosts: 2, status: {nextWindow: "2030-03-17T06:00:00Z"}}
