description: A canary of an unchanged class does not vouch for the new revision.
crossplane: {maxIdle: 5m}
classes:
- name: prod
  offerings:
  - {zone: a, price: "0.38"}
- name: spare
  offerings:
  - {zone: a, price: "0.50"}
pool:
  replicas: 6
  classes: [{name: prod}, {name: spare}]
  disruption:
    rollout:
      steps: [{machines: 1, soak: 1h}]
steps:
- settle: 2h
- mark: true
- offerings: {class: prod, set: {unavailable: true}}
- class: {name: prod, revision: v2}
- {after: 30m, offerings: {class: prod, set: {unavailable: false}}}
- until: {machines: [{revision: v2, phase: Ready, count: 1}]}
- {after: 50m, expect: {launches: [{class: prod, count: 1}], status: {rollout: {step: 1, waitingFor: Soak}}}}
- settle: 3h
- expect: {conditions: {MachinesUpToDate: {status: "True"}}}
