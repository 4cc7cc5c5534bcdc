description: To take a revision back and apply it again buys no more canaries.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
pool:
  replicas: 6
  classes: [{name: prod}]
  disruption:
    rollout:
      steps: [{machines: 3, approval: true}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- settle: 2h
- class: {name: prod, revision: v3}
- {after: 5s, class: {name: prod, revision: v2}}
- {after: 2h, expect: {machines: [{revision: v1, count: 3}, {revision: v2, count: 3}], status: {rollout: {waitingFor: Approval}}}}
