description: Older grants stand, a rise is granted as far as it fits, and to lower the quota releases nothing.
crossplane: {maxIdle: 1m}
classes:
- {name: general, labels: {tier: general}, offerings: [{zone: a, price: "0.40"}]}
- {name: gpu, labels: {tier: gpu}, offerings: [{zone: a, price: "9.00"}]}
tenant:
  classes: [{matchLabels: {tier: general}}]
  quota: {machines: 8}
requests:
  web: {replicas: 3}
  batch: {replicas: 2}
steps:
- {after: 10s, expect: {allocations: 5}}
- settle: 1h
- mark: true
- {after: 10m, expect: {writes: 0, machines: [{labels: {machines.fn.crossplane.io/tenant: team}, count: 5}]}}
- editRequests: {web: {replicas: 5}}
- {after: 20s, editRequests: {batch: {replicas: 6}}}
- {after: 60s, note: Requests contend so the grant waits for a lag., expect: {allocations: 7}}
- settle: 1h
- expect:
    status: {used: {machines: 8}}
    requests:
      web: {status: {readyReplicas: 5}, conditions: {Ready: {status: "True"}}}
      batch:
        status: {grantedReplicas: 3, readyReplicas: 3}
        conditions:
          Ready: {status: "False"}
          Granted: {reason: QuotaExceeded, message: "quota.machines is 8, with 8 used; this request asks for 6, has 3, and 3 would fit"}
- editTenant: {quota: {machines: 2}}
- settle: 1h
- expect: {released: 0, ready: 8}
- editTenant: {quota: {machines: 8}}
- editRequests: {web: {replicas: 2}}
- settle: 1h
- expect: {requests: {batch: {status: {readyReplicas: 6}, conditions: {Granted: {status: "True"}}}}, ready: 8}
