description: Crossplane stops before a new pool's first status. The pool is not taken for an earlier release's, and trades back to spot.
crossplane: {maxIdle: 1m}
seed: 25
classes:
- name: one
  offerings: [{price: "0.36"}, {zone: a, spot: true, price: "0.12"}]
pool:
  classes: [{name: one}]
  disruption: {maxSurge: 0, maxUnavailable: 1}
  placement: {spot: {fallback: true, percent: 34}}
  replicas: 3
steps:
- {stop: {afterWrites: 2, down: 3m}}
- {offerings: {spot: true, set: {unavailable: true}}}
- {after: 16m, offerings: {set: {unavailable: false}}}
- {settle: 12h}
- expect: {machines: [{spot: true, count: 1}]}
