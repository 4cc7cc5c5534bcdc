description: A scale-down does not take the one machine that is back from an operation.
seed: 919
crossplane:
  latency: 8s
  maxIdle: 2m
cloud:
  latency: {reboot: 1m40s}
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 2
steps:
- {after: 12m, edit: {operations: [{id: op1, kind: AgentUpgrade, maxConcurrent: 2, parameters: {downloadURL: 'https://example.org/agent.tar.gz'}}]}}
- {after: 3m, break: {fault: Hung, any: 0}}
- {edit: {replicas: 1}}
- {after: 1m5s}
