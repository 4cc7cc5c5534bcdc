description: A machine that leaves straight after an operation is not uncordoned first.
seed: 7927
crossplane:
  maxIdle: 10m
classes:
- name: two
  offerings:
  - {}
pool:
  classes: [{name: two}]
  disruption: {windows: [{duration: 10m, schedule: 15 * * * *}]}
  replicas: 1
steps:
- {lag: {Job: 10s, MachineAllocation: 10s, Node: 1m}}
- {after: 1s, class: {name: two, revision: v3}}
- {edit: {operations: [{id: op1, kind: AgentUpgrade, parameters: {downloadURL: 'https://example.org/agent.tar.gz'}}]}}
- {after: 1h5m}
