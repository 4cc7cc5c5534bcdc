description: A rollout uses its budgets to the full and no further. Percentages round up for surge, and down for unavailable.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 10
  classes: [{name: general}]
  disruption: {maxSurge: 25%, maxUnavailable: 25%}
steps:
- settle: 30m
- mark: true
- class: {name: general, revision: v2}
- {note: No old machine goes until a new one has worked, until: {ready: ">10"}}
- expect: {drains: 0, lowestReady: 10}
- until: {ready: 8}
- {after: 10s, expect: {conditions: {Ready: {status: True}}}}
- settle: 1h
- expect: {machines: [{revision: v2, count: 10}], launched: 10, peakHosts: 13, lowestReady: 8}

- mark: true
- edit: {disruption: {maxSurge: 0, maxUnavailable: 3}}
- class: {name: general, revision: v3}
- settle: 1h
- expect: {machines: [{revision: v3, count: 10}], launched: 10, peakHosts: 10, lowestReady: 7}
