description: A pause keeps the canary, and a scale-down at a halt takes back all growth.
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
      steps: [{machines: 1, soak: 1h, approval: true}, {machines: 2, soak: 1h}]
steps:
- settle: 2h
- mark: true
- class: {name: prod, revision: v2}
- until: {status: {rollout: {waitingFor: Soak}}}
- edit: {disruption: {paused: true}}
- {after: 3h, expect: {launched: 1, machines: [{revision: v2, count: 1}], status: {rollout: {waitingFor: Approval}}}}
- edit: {disruption: {paused: false}}
- approve: true
- until: {status: {rollout: {step: 2, waitingFor: Soak}}}
- break: {fault: Dead, machines: [7]}
- {after: 1h, scale: 12}
- {after: 20m, scale: 6}
- {after: 1h, expect: {machines: [{revision: v1, count: 5}, {machines: [6], count: 1}], conditions: {MachinesUpToDate: {reason: RolloutHalted}}}}
