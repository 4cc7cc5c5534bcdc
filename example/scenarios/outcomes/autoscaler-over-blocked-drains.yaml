description: An autoscaler goes up and down over blocked drains. At most the pool's size of them is excused, so the bill does not ratchet.
classes:
- name: general
  offerings: [{zone: a, price: "0.40"}]
pool: {replicas: 6, classes: [{name: general}]}
steps:
- settle: 1h
- mark: true
- break: {fault: DrainBlocked}
- scale: 2
- {after: 10m, scale: 6}
- {after: 10m, expect: {ready: 6, hosts: 10}}
- break: {fault: DrainBlocked}
- {after: 10m, scale: 2}
- {after: 10m, scale: 6}
- after: 10m
- break: {fault: DrainBlocked}
- {after: 10m, scale: 2}
- {after: 10m, scale: 6}
- after: 10m
- break: {fault: DrainBlocked}
- {after: 10m, scale: 2}
- {after: 10m, scale: 6}
- after: 10m
- break: {fault: DrainBlocked}
- {after: 10m, scale: 2}
- {after: 10m, scale: 6}
- after: 10m
- break: {fault: DrainBlocked}
- {after: 10m, scale: 2}
- {after: 10m, scale: 6}
# Six wanted, one of surge and six excused.
- {after: 10m, expect: {peakHosts: "<=13", peakHourlyCost: "<=5.2", released: 0, conditions: {NeedsOperator: {status: True, reason: DrainBlocked}}}}
- heal: true
- settle: 2h
- expect: {ready: 6, hosts: 6}
