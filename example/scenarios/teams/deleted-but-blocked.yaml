description: A deleted request whose drain is blocked is charged for its last machine.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {requests: 1, machines: 1}}
requests:
  r0: {replicas: 1}
steps:
- {after: 12m, break: {fault: DrainBlocked, phase: Ready}}
- editRequests: {r0: null, r1: {replicas: 1}}
- {after: 1h, expect: {hosts: 1, requests: {r1: {conditions: {Granted: {reason: QuotaExceeded}}}}}}
