description: A dead host that cannot be released does not keep the one place for a drain.
seed: 1960
crossplane:
  maxIdle: 10m
classes:
- name: one
  site: east
  offerings:
  - {}
pool:
  capacity: {cpu: "12"}
  classes: [{name: one}]
  disruption: {drain: {maxConcurrent: 1}}
  repair: {conditions: [{for: 2m, status: Unknown, type: Ready}]}
steps:
- {after: 4m}
- {credentials: {site: east, count: 0}}
- {credentials: {site: east, count: 1}}
- {break: {fault: Evicted, any: 0}}
- {delete: {object: Node}}
- {after: 11m}
- {scale: 0}
- {after: 30m, expect: {allocations: 2}}
