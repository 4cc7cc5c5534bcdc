description: A Node that is back before its reboot shows as complete is not rebooted again.
seed: 2865
crossplane:
  maxIdle: 2m
classes:
- name: one
  offerings:
  - {}
pool:
  classes: [{name: one}]
  replicas: 1
steps:
- {lag: {Node: 10s, all: 35s}}
- {after: 12m, break: {fault: BadCondition, condition: Ready=False}}
- {settle: 12h}
