description: A scale-down of outdated machines whose drains are blocked holds up no growth.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 8, disruption: {paused: true}}
steps:
- settle: 1h
- class: {name: g, revision: v2}
- {after: 2m, break: {fault: DrainBlocked}}
- scale: 4
- {after: 2m, scale: 8}
- {after: 20m, expect: {ready: 8}}
