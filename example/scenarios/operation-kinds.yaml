description: Four kinds run, on the Nodes that each query matches. An entry that cannot work is refused, and it alone.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.38"}
  - {zone: c, price: "0.38"}
crossplane: {ownXRD: true}
pool:
  replicas: 3
  classes: [{name: general}]
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
steps:
- settle: 30m
- mark: true
- edit:
    operations:
    - {id: node, kind: NodeReboot, drain: false}
    - {id: soft, kind: HostSoftReboot, query: topology.kubernetes.io/zone = a}
    - {id: hard, kind: HostHardReboot, query: "topology.kubernetes.io/zone in (b, c)"}
    - {id: agent, kind: AgentUpgrade, drain: false, parameters: {downloadURL: "https://example.org/agent.tar.gz"}}
    - {id: no-url, kind: AgentUpgrade}
    - {id: reset, kind: AgentReset}
    - {id: power, kind: HostPowerOff}
- after: 1h
  expect:
    ran: {NodeReboot: 3, HostSoftReboot: 1, HostHardReboot: 2, AgentUpgrade: 3}
    drains: 3
    lowestReady: 2
    ready: 3
    conditions: {OperationsComplete: {status: False, reason: OperationRefused}}
    status:
      operations:
      - {id: node, phase: Complete, completed: 3}
      - {id: soft, phase: Complete, completed: 1}
      - {id: hard, phase: Complete, completed: 2}
      - {id: agent, phase: Complete, completed: 3}
      - {id: no-url, phase: Refused, message: ~downloadURL}
      - {id: reset, phase: Refused, message: ~the Node would not return}
      - {id: power, phase: Refused, message: ~scale the pool down}
