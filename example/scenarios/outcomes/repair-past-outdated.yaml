description: A scale-down of outdated machines whose drains are blocked holds up no repair.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 6, disruption: {paused: true}, repair: {rebootFirst: false}}
crossplane: {maxIdle: 5m}
steps:
- settle: 1h
- class: {name: g, revision: v2}
- {after: 2m, break: {fault: DrainBlocked, machines: [3,4,5]}}
- scale: 3
- {after: 2m, break: {fault: Dead, machines: [0]}}
- {after: 3h, expect: {ready: 3}}
