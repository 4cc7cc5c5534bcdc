description: Growth and repair use the new revision at a gate. A scale-down takes back what growth added, and the canaries last.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
pool:
  replicas: 10
  classes: [{name: prod}]
  disruption:
    maxSurge: 2
    rollout:
      steps: [{machines: 20%, approval: true}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- settle: 2h
- scale: 20
- settle: 2h
- expect: {machines: [{revision: v1, count: 8}, {revision: v2, count: 12}]}
- scale: 10
- settle: 2h
- expect: {machines: [{revision: v1, count: 8}, {machines: [10, 11], count: 2}], hosts: 10, status: {rollout: {waitingFor: Approval}}}
- scale: 5
- settle: 2h
- expect: {machines: [{revision: v1, count: 3}, {machines: [10, 11], count: 2}], hosts: 5, status: {rollout: {waitingFor: Approval}}}
- annotate: {revision: v1, first: 1, with: replace}
- settle: 2h
- edit: {disruption: {maxAge: 1h}}
- mark: true
- after: 3h
  note: Age takes no outdated machine at a gate.
  expect: {machines: [{revision: v1, count: 2}], released: 0, status: {rollout: {waitingFor: Approval}}}
