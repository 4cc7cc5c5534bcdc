description: forceAfter runs from the decision to leave, and not from an operation's unanswered request.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 4, disruption: {drain: {mode: External, forceAfter: 10m}}}
steps:
- settle: 1h
- edit: {operations: [{id: a, kind: HostSoftReboot, maxConcurrent: 1}]}
- {after: 20m, scale: 3}
- {after: 30m, expect: {hosts: 3}}
