description: A pool warns before its lifetime ends, empties with drains, and stays empty until the lifetime is raised.
classes:
- {name: general, offerings: [{zone: a, price: "0.38"}]}
pool:
  replicas: 3
  classes: [{name: general}]
  lifetime: 8h
steps:
- {at: 7h, expect: {ready: 3, status: {expiresAt: "2030-01-07T08:00:00Z"}, events: [{reason: LifetimeEnding, count: 0}]}}
- {at: 7h59m, expect: {ready: 3, events: [{reason: LifetimeEnding, warning: true, message: "08:00:00Z", count: 1}]}}
- at: 8h10m
  expect:
    hosts: 0
    allocations: 0
    drains: 3
    events: [{reason: LifetimeEnded, count: 1}]
    conditions: {CapacityAvailable: {reason: LifetimeEnded}}
- mark: true
- {after: 1h, expect: {writes: 0}}
- scale: 5
- {after: 1h, expect: {launched: 0}}

- {note: It counts from when the pool first carried the field, edit: {lifetime: 12h}}
- {after: 15m, expect: {ready: 5, status: {expiresAt: "2030-01-07T12:00:00Z"}}}
- edit: {lifetime: null}
- {at: 14h, expect: {ready: 5}}
- {note: A new lifetime counts from now, edit: {lifetime: 1h}}
- {at: 14h59m, expect: {ready: 5}}
- {at: 15h10m, expect: {hosts: 0}}
