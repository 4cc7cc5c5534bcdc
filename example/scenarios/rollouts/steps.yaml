description: One canary soaks for an hour, half the pool waits for an approval, and the rest follow.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
pool:
  replicas: 10
  classes: [{name: prod}]
  disruption:
    maxSurge: 3
    rollout:
      steps:
      - {machines: 1, soak: 1h}
      - {machines: 50%, approval: true}
      - {machines: 80%, approval: true}
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- after: 55m
  note: The machine that the canary replaces stays for the soak.
  expect: {launched: 1, released: 0, ready: 11, status: {rollout: {step: 1, waitingFor: Soak}}, conditions: {MachinesUpToDate: {reason: Soaking}}}
- settle: 2h
- expect: {launched: 5, ready: 10, status: {rollout: {step: 2, waitingFor: Approval}}, events: [{reason: AwaitingApproval, count: 1}]}
- approve: true
- after: 3h
  note: The token that is left in the request does not open the next gate.
  expect: {launched: 8, ready: 10, status: {rollout: {step: 3, waitingFor: Approval}}}
- approve: true
- settle: 2h
- expect: {launched: 10, released: 10, lowestReady: 10, machines: [{revision: v2, count: 10}], conditions: {MachinesUpToDate: {status: "True"}}}
