description: Passes begin to stand still when only some have seen an operation complete. None makes it again.
seed: 49204
crossplane:
  maxIdle: 10m
cloud:
  latency: {reboot: 5s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 1
steps:
- {after: 31s, lag: {MachineOperation: 1m, MachinePool: 1m}}
- {edit: {operations: [{id: op1, kind: AgentUpgrade, parameters: {downloadURL: 'https://example.org/agent.tar.gz'}}]}}
- {after: 4m}
- {unanswered: [Job]}
- {after: 10m, heal: true}
- {settle: 1h}
- {expect: {ran: {AgentUpgrade: 1}, conditions: {OperationsComplete: {status: True}}}}
