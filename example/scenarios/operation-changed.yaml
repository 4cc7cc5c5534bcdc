description: An entry whose kind or parameters change under one id is refused. The other entries go on.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- edit:
    operations:
    - {id: agent, kind: AgentUpgrade, parameters: {downloadURL: "https://example.org/1"}}
- until: {ran: {AgentUpgrade: 2}}
- edit:
    operations:
    - {id: agent, kind: AgentUpgrade, parameters: {downloadURL: "https://example.org/2"}}
    - {id: kernel, kind: HostSoftReboot}
- after: 1h
  expect:
    ran: {AgentUpgrade: 2, HostSoftReboot: 4}
    cordoned: 0
    status: {operations: [{id: agent, phase: Refused, message: ~cannot change under one id}, {id: kernel, phase: Complete}]}
- edit:
    operations:
    - {id: agent, kind: AgentUpgrade, parameters: {downloadURL: "https://example.org/1"}}
    - {id: kernel, kind: NodeReboot}
- after: 1h
  expect:
    ran: {AgentUpgrade: 4, NodeReboot: 0}
    lowestReady: 3
    status: {operations: [{id: agent, phase: Complete, completed: 4}, {id: kernel, phase: Refused}]}
