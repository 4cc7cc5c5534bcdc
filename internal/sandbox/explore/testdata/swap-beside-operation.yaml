description: A swap that releases first does not start in the same pass as an operation.
seed: 829
crossplane:
  maxIdle: 2m
classes:
- name: one
  offerings:
  - {}
  - {zone: a}
pool:
  capacity: {cpu: "31"}
  classes: [{name: one}]
  disruption: {maxUnavailable: 2}
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
steps:
- {offerings: {zone: a, set: {fail: QuotaExceeded}}}
- {after: 6m}
- {edit: {operations: [{id: op1, kind: HostSoftReboot}]}}
- {after: 22m}
