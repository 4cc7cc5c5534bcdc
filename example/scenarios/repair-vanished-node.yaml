description: A Node that is deleted and rejoins costs nothing. One that stays away gets a reboot, and then a replacement.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 5
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- delete: {machines: [0], object: Node}
- {after: 30m, expect: {ready: 5, lowestReady: 4, launched: 0, mostRuns: 0}}
- break: {fault: Dead, machines: [1]}
- delete: {machines: [1], object: Node}
- {after: 9m, expect: {mostRuns: 0, status: {machines: [{reason: NodeMissing}]}}}
- settle: 1h
- expect: {ready: 5, hosts: 5, launched: 1, ran: {HostHardReboot: 1}, machines: [{machines: [1], count: 0}]}
