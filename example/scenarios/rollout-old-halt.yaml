description: A launch that never joined does not halt a later rollout that has no room for a probe.
classes:
- {name: general, offerings: [{zone: a, price: "0.38"}]}
- {name: bad, defect: NeverJoins, offerings: [{zone: a, price: "0.30"}]}
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- edit: {classes: [{name: bad}]}
- {until: {conditions: {MachinesUpToDate: {reason: RolloutHalted}}}, within: 1h}
- {note: The edit is reverted., edit: {classes: [{name: general}], disruption: {maxSurge: 0, maxUnavailable: 1}}}
- {after: 3m, class: {name: general, revision: v2}}
- {until: {machines: [{revision: v2, phase: Ready, count: 3}]}, within: 20m}

- {note: One host of the pool's own class never joins., class: {name: general, defect: NeverJoins}}
- scale: 4
- {after: 22m, scale: 3}
- class: {name: general, defect: null}
- {after: 3m, annotate: {first: 1, with: replace}}
- mark: true
- {until: {released: 1, ready: 3, conditions: {MachinesUpToDate: {reason: UpToDate}}}, within: 1h}
- expect: {lowestReady: 2}
