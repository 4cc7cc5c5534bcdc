description: Passes stand still as a finished reboot is dropped. One whose memory lacks the drop does not make it again.
seed: 34418
crossplane:
  maxIdle: 2m
classes:
- name: one
  labels:
    tier: general
  offerings:
  - {}
pool:
  classes: [{matchLabels: {tier: general}}]
  replicas: 1
steps:
- {lag: {Node: 35s, all: 1m}}
- {after: 6m, break: {fault: BadCondition, condition: Ready=False}}
- {after: 12m}
- {after: 1m5s, lag: {MachineOperation: 10s}}
- {after: 3m}
- {after: 1m5s}
- {unanswered: [MachineOperationCredential]}
- {after: 12m}
