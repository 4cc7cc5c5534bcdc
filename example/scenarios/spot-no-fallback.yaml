description: Without fallback, a pool buys only its on-demand part while spot is sold out, and says so.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: a, price: "0.11", spot: true, unavailable: true}
pool:
  replicas: 12
  classes: [{name: general}]
  placement:
    spot: {percent: 75, onDemandBase: 2, fallback: false}
steps:
# 75% of the ten past the base is 7.5, which rounds toward on-demand.
- settle: 30m
- expect:
    ready: 5
    conditions: {CapacityAvailable: {status: False, reason: SpotUnavailable}}

- offerings: {spot: true, set: {unavailable: false}}
- settle: 30m
- expect: {ready: 12, launched: 12, machines: [{spot: true, count: 7}], status: {spotReplicas: 7}}
