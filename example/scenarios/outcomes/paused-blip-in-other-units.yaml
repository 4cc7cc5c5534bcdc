description: A paused rollout does not advance when the size is taken back in other units.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 4, disruption: {paused: true}}
steps:
- settle: 1h
- class: {name: g, revision: v2}
- {after: 5m, scale: 8}
- {after: 10m, edit: {replicas: null, capacity: {cpu: "32"}}}
- {after: 10m, expect: {machines: [{revision: v1, count: 4}], hosts: 4}}
