description: A request asks for none while its surge is up, and at once for more again. The surge does not become part of its grant.
crossplane: {maxIdle: 1m}
classes:
- {name: general, offerings: [{zone: a, price: "0.40"}]}
tenant: {classes: [{name: general}], quota: {machines: 2}}
requests:
  a: {replicas: 2}
steps:
- settle: 1h
- {break: {fault: DrainBlocked}}
- {class: {name: general, revision: v2}}
- {after: 5m, editRequests: {a: {replicas: 0}}}
- {after: 5s, editRequests: {a: {replicas: 9}}}
- {after: 10m, heal: true}
- settle: 1h
- expect: {hosts: 2, status: {used: {machines: 2}}}
