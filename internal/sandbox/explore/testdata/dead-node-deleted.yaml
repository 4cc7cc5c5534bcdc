description: A dead Node that is deleted just after its release does not make a stale pass take the release back.
seed: 886
crossplane:
  maxIdle: 10m
cloud:
  offeringTTL: 3h
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 5
steps:
- {after: 4m}
- {stop: {afterWrites: 2, down: 12m}}
- {lag: {MachineAllocation: 35s}}
- {offerings: {set: {fail: ReleaseFailed}}}
- {break: {fault: Evicted}}
- {after: 12m}
- {after: 5m}
- {after: 11m, delete: {object: Node}}
- {after: 4m}
