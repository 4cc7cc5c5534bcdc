description: In mid-rollout too, a scale-down takes the machine whose operation is blocked.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 4, disruption: {drain: {forceAfter: 10m}}}
steps:
- settle: 1h
- break: {fault: DrainBlocked, machines: [0]}
- edit: {operations: [{id: a, kind: HostSoftReboot, maxConcurrent: 1}]}
- {after: 10m, class: {name: g, revision: v2}}
- {after: 40m, scale: 3}
- {after: 40m, expect: {hosts: 3, ready: 3}}
