description: Repair follows the pool's own list of conditions. rebootFirst turns the reboot off, and an empty list all of it.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
  repair:
    conditions: [{type: DiskPressure, status: "True", for: 3m}]
steps:
- settle: 30m
- mark: true
- break: {fault: BadCondition, condition: DiskPressure=True, machines: [0]}
- {after: 2m50s, expect: {mostRuns: 0}}
- settle: 30m
- expect: {ran: {HostHardReboot: 1}, launched: 0, ready: 5}

- mark: true
- edit: {repair: {rebootFirst: false}}
- break: {fault: StuckCondition, condition: DiskPressure=True, machines: [1]}
- settle: 30m
- expect: {mostRuns: 0, launched: 1, drains: 1, ready: 5, machines: [{machines: [1], count: 0}]}

- mark: true
- edit: {repair: {conditions: []}}
- break: {fault: Dead, machines: [2]}
- {after: 2h, expect: {mostRuns: 0, launched: 0, released: 0, conditions: {MachinesHealthy: {status: False}, Ready: {status: False}}}}
