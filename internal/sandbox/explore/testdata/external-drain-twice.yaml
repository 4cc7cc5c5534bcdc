description: An operation's External drain does not start the clock of a later release.
seed: 3449
crossplane:
  maxIdle: 10m
cloud:
  latency: {launch: 1s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  disruption: {drain: {forceAfter: 2m, mode: External}}
  replicas: 1
steps:
- {drainer: true}
- {after: 1m40s, class: {name: one, revision: v2}}
- {edit: {operations: [{id: op1, kind: AgentUpgrade, parameters: {downloadURL: 'https://example.org/agent.tar.gz'}}]}}
- {settle: 12h}
