# Each scenario ends at a moment that a release freezes. See upgrade_test.go.
name: settled
description: Fifty machines at rest, on spot and on demand.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.39"}
  - {zone: a, price: "0.12", spot: true}
  - {zone: b, price: "0.13", spot: true}
pool:
  replicas: 50
  classes: [{name: general}]
  template:
    resources: {cpu: 6, memory: 24Gi}
    node: {labels: {team: batch}, taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
  placement:
    spread: [{topologyKey: topology.kubernetes.io/zone}]
    spot: {percent: 40, fallback: true}
  disruption: {maxAge: 720h}
---
name: rollout
description: One machine is replaced, and the drain of the next is blocked.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {replicas: 3, classes: [{name: general}]}
steps:
- settle: 30m
- class: {name: general, revision: v2}
- until: {machines: [{revision: v2, phase: Joining, count: 1}], released: 1}
- break: {fault: DrainBlocked, revision: v1}
- {after: 8m, expect: {cordoned: 1, jobs: 1}}
---
name: operation
description: Two machines have rebooted, and the third one's operation waits to be picked up.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {replicas: 4, classes: [{name: general}]}
steps:
- settle: 30m
- break: {fault: IgnoresOperations, machines: [2]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot}]}
- {after: 20m, expect: {operations: 1, status: {operations: [{completed: 2, running: 1, pending: 1}]}}}
---
name: operation-failed
description: One entry has finished, and another has stopped at its second machine.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {replicas: 3, classes: [{name: general}]}
steps:
- settle: 30m
- edit: {operations: [{id: kernel, kind: HostSoftReboot}]}
- settle: 1h
- break: {fault: FailsOperations, machines: [1]}
- edit: {operations: [{id: kernel, kind: HostSoftReboot}, {id: kubelet, kind: NodeReboot}]}
- {after: 20m, expect: {status: {operations: [{phase: Complete}, {phase: Failed, completed: 1}]}}}
---
name: repair
description: The brake is on, and one of three dead machines has had its reboot.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {replicas: 5, classes: [{name: general}]}
steps:
- settle: 30m
- break: {fault: Dead, first: 3}
- {after: 16m, expect: {ran: {HostHardReboot: 1}, conditions: {MachinesHealthy: {reason: RepairSlowed}}}}
---
name: shortage
description: One launch is held, and both offerings are cooling down.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38", fail: OwnershipUnknown}
  - {zone: b, price: "0.39", fail: InsufficientCapacity}
pool: {replicas: 1, classes: [{name: general}]}
steps:
- {after: 4m, expect: {allocations: 1, conditions: {CapacityAvailable: {reason: CoolingDown}}}}
---
name: external-drain
description: A machine waits for an External drain.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {replicas: 2, classes: [{name: general}], disruption: {drain: {mode: External}}}
steps:
- settle: 30m
- scale: 1
- {after: 15m, expect: {conditions: {NeedsOperator: {reason: AwaitingExternalDrain}}}}
---
name: capacity-spot
description: A pool of capacity whose spot share was measured in machines, so that nearly all of its CPUs are spot.
classes:
- name: general
  offerings:
  - {zone: a, cpu: 2, price: "0.10"}
  - {zone: a, cpu: 64, price: "3.20"}
  - {zone: a, cpu: 2, price: "0.03", spot: true}
  - {zone: a, cpu: 64, price: "0.96", spot: true}
pool:
  capacity: {cpu: "200"}
  classes: [{name: general}]
  placement: {spot: {percent: 50, fallback: true}, consolidation: {minSavingsPercent: 15}}
---
name: capacity-spread
description: A pool of capacity whose skew was measured in machines, so that one zone has most of its CPUs.
classes:
- name: general
  offerings:
  - {zone: a, cpu: 64, price: "2.00"}
  - {zone: b, cpu: 2, price: "0.10"}
  - {zone: b, cpu: 64, price: "3.20"}
  - {zone: c, cpu: 2, price: "0.10"}
  - {zone: c, cpu: 64, price: "3.20"}
pool:
  capacity: {cpu: "250"}
  classes: [{name: general}]
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
---
name: soak
description: A canary soaks, in a pool with a lifetime.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {replicas: 3, classes: [{name: general}], lifetime: 48h, disruption: {rollout: {steps: [{machines: 1, soak: 2h, approval: true}]}}}
steps:
- settle: 30m
- class: {name: general, revision: v2}
- {after: 30m, expect: {status: {rollout: {waitingFor: Soak}}}}
---
name: approval
description: A rollout waits for its approval.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {replicas: 3, classes: [{name: general}], disruption: {rollout: {steps: [{machines: 1, approval: true}]}}}
steps:
- settle: 30m
- class: {name: general, revision: v2}
- {after: 30m, expect: {status: {rollout: {waitingFor: Approval}}}}
---
name: unneeded
description: One machine of a pool that follows pods has been unneeded for half of scaleDownAfter.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 5, pods: {scaleDownAfter: 20m}}}
steps:
- workloadController: true
- pods: {name: web, count: 3, cpu: 5}
- {after: 20m, pods: {name: web, count: 2}}
- {after: 10m, expect: {ready: 3}}
---
name: tenant-settled
description: One request is granted, one is short of cost and machines, one is for capacity, and one has become invalid.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
tenant: {classes: [{name: general}], quota: {machines: 7, hourlyCost: {amount: "6", currency: USD}}}
requests:
  web: {replicas: 2, placement: {maxHourlyCost: {amount: "1.50", currency: USD}}}
  cache: {capacity: {cpu: "12"}, limits: {maxReplicas: 2}, placement: {maxHourlyCost: {amount: "1.50", currency: USD}}}
  db: {replicas: 1, placement: {maxHourlyCost: {amount: "1", currency: USD}}}
steps:
- settle: 1h
- editRequests: {batch: {replicas: 5, placement: {maxHourlyCost: {amount: "4", currency: USD}}}, db: {classes: []}}
- settle: 1h
---
name: tenant-contending
description: A deleted request's pool cannot drain, another has just given quota back, and a deal waits out the lag.
classes: [{name: general, offerings: [{zone: a, price: "0.38"}]}]
tenant: {classes: [{name: general}], quota: {machines: 8}}
requests: {old: {replicas: 1}, web: {replicas: 3}, batch: {replicas: 1}}
steps:
- settle: 1h
- break: {fault: DrainBlocked}
- editRequests: {old: null}
- {after: 10m, editRequests: {web: {replicas: 2}, batch: {replicas: 9}}}
- after: 40s
