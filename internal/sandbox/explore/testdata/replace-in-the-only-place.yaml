description: A machine that is to be replaced keeps the one place that its operation's blocked drain has.
crossplane: {maxIdle: 10m}
classes: [{name: one, offerings: [{}]}]
pool: {classes: [{name: one}], disruption: {drain: {maxConcurrent: 1}}, replicas: 1}
steps:
- {settle: 2h}
- {break: {fault: DrainBlocked}}
- {edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {annotate: {with: replace}}
- {settle: 2h}
- expect: {machines: [{phase: Draining, count: 1}]}
