description: A step that covers the whole pool keeps the last old machine until it is approved.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
pool:
  replicas: 1
  classes: [{name: prod}]
  disruption:
    rollout:
      steps: [{machines: 1, approval: true}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- {after: 2h, expect: {hosts: 2, status: {rollout: {waitingFor: Approval}}}}
- approve: true
- settle: 1h
- expect: {hosts: 1, launched: 1}
