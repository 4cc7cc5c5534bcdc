description: A host is released once its volumes have detached, or five minutes after its drain. A dead Node is not waited for.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- {break: {fault: DiskAttached, machines: [0]}, for: 3m}
- annotate: {machines: [0], with: remove-first}
- scale: 2
- {after: 175s, expect: {released: 0}}
- {until: {released: 1}, within: 30s}
- settle: 30m

- mark: true
- break: {fault: DiskAttached}
- scale: 1
- {after: 325s, expect: {released: 0}}
- {until: {released: 1}, within: 30s}
- settle: 30m

- mark: true
- break: {fault: Dead}
- {after: 1m, scale: 0}
- {until: {released: 1}, within: 2m}
