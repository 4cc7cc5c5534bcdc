description: A new revision starts the steps again. Only a return to what the old machines run waits at no gate.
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
- approve: true
- {after: 1s, class: {name: prod, revision: v3}}
- after: 3h
  expect: {machines: [{revision: v3, count: 2}], ready: 10, status: {rollout: {step: 1, waitingFor: Approval}}}
- class: {name: prod, revision: v2}
- after: 3h
  note: The old token does not open the gate of a second rollout to that revision.
  expect: {machines: [{revision: v1, count: ">=4"}], status: {rollout: {step: 1, waitingFor: Approval}}}
- class: {name: prod, revision: v1}
- settle: 2h
- expect: {machines: [{revision: v1, count: 10}], lowestReady: 10, conditions: {MachinesUpToDate: {status: "True"}}}
