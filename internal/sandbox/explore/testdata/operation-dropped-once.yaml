description: Passes with different memories drop a finished operation at one moment, so none makes it again.
seed: 126
crossplane:
  maxIdle: 10m
classes:
- name: one
  labels:
    generation: "5"
  offerings:
  - {}
pool:
  capacity: {memory: 32Gi}
  classes: [{query: generation >= 5}]
steps:
- {lag: {all: 1m}}
- {after: 6m, stop: {afterWrites: 2, down: 3m}}
- {edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {after: 1m5s, lag: {Job: 1m, all: 10s}}
- {after: 20s, edit: {operations: [{id: op1, kind: HostSoftReboot, timeout: 1m}]}}
- {after: 3m, unanswered: [MachineOperationCredential], for: 2m}
- {after: 5m}
