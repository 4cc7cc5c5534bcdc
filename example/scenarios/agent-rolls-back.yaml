description: An AgentUpgrade that fails after it was complete stops its entry. A raised attempt runs it again on that machine.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 6
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: RollsBack}
- edit: {operations: [{id: agent, kind: AgentUpgrade, parameters: {downloadURL: "https://example.org/agent.tar.gz"}}]}
- after: 1h
  expect:
    ran: {AgentUpgrade: "<=2"}
    cordoned: 0
    conditions: {OperationsComplete: {status: False, reason: OperationFailed, message: rolled back}}
- heal: true
- edit: {operations: [{id: agent, kind: AgentUpgrade, attempt: 1, parameters: {downloadURL: "https://example.org/agent.tar.gz"}}]}
- settle: 2h
- expect: {mostRuns: 2, status: {operations: [{phase: Complete, completed: 6}]}}
