description: Bad steps stop the rollout and are named. Repair goes on.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
pool:
  replicas: 3
  classes: [{name: prod}]
  disruption:
    rollout:
      steps: [{machines: 2}, {machines: 2}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- after: 30m
  expect: {launched: 0, conditions: {NeedsOperator: {reason: InvalidRollout, message: "spec.disruption.rollout.steps[1].machines"}}}
- break: {fault: Dead, machines: [0]}
- settle: 2h
- expect: {launched: 1, ready: 3}
- edit: {disruption: {rollout: {steps: [{machines: 2}, {machines: 9, soak: 10m}]}}}
- settle: 2h
- expect: {launched: 3, hosts: 3, conditions: {MachinesUpToDate: {status: "True"}}}
