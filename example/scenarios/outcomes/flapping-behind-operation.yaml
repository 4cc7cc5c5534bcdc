description: Flaps add up on a machine whose operation has not run, because its drain is blocked.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 4, repair: {rebootFirst: false}}
steps:
- settle: 1h
- break: {fault: DrainBlocked, machines: [0]}
- edit: {operations: [{id: a, kind: HostSoftReboot, maxConcurrent: 1}]}
- {after: 5m, mark: true}
- {break: {fault: StuckCondition, condition: Ready=False, machines: [0]}, for: 8m}
- {after: 9m, break: {fault: StuckCondition, condition: Ready=False, machines: [0]}, for: 8m}
- {after: 9m, expect: {launched: 1}}
