description: A deleted request is drained and released. To make it again meanwhile takes up the same pool, and an unanswered requirement is no deletion.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
- {name: gpu, labels: {tier: gpu}, offerings: [{zone: a, price: "9.00"}]}
tenant:
  classes: [{matchLabels: {tier: general}}]
  quota: {requests: 1}
requests:
  web: {replicas: 3}
steps:
- settle: 1h
- mark: true
- {unanswered: [MachineRequest], for: 20m}
- {after: 25m, editRequests: {web: null}}
- {after: 30s, editRequests: {web: {replicas: 3}, next: {replicas: 1}}}
- settle: 1h
- expect: {launched: 0, released: 0, requests: {next: {conditions: {Granted: {reason: QuotaExceeded, message: quota.requests is 1}}}}}
- editRequests: {web: null}
- settle: 1h
- expect: {drains: 3, hosts: 1, status: {pools: 1}}
- editRequests: {next: null}
- settle: 1h
- expect: {hosts: 0, status: {pools: 0, used: {machines: 0, requests: 0}}}
