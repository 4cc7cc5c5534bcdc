description: A scale-down takes a machine from an operation although a second is blocked too.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 6, disruption: {drain: {forceAfter: 10m}}}
steps:
- settle: 1h
- break: {fault: DrainBlocked, machines: [0,1]}
- edit: {operations: [{id: a, kind: HostSoftReboot, maxConcurrent: 2}]}
- {after: 20m, scale: 5}
- {after: 30m, expect: {hosts: 5}}
