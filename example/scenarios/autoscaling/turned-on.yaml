description: To turn autoscaling on causes no dip, with schedules or with pods, and a schedule that cannot be read shrinks nothing.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.52"}
pool: {replicas: 4, classes: [{name: general}]}
steps:
- settle: 1h
- mark: true
- edit: {replicas: null, autoscaling: {minReplicas: 3, maxReplicas: 8}}
- {after: 9m, expect: {lowestReady: 4}}
- {after: 6m, expect: {hosts: 3}}
- mark: true
- edit: {autoscaling: {minReplicas: 0, schedules: [{schedule: "0 25 * * *", duration: 1h, minReplicas: 3}]}}
- {after: 30m, expect: {lowestReady: 3, conditions: {ScalingActive: {status: "False", reason: InvalidSchedule}}}}
- edit: {autoscaling: {schedules: null, pods: {}}}
- {after: 1h, expect: {lowestReady: 3, conditions: {ScalingActive: {status: "False", reason: DemandMissing}}}}
- workloadController: true
- {after: 9m, expect: {lowestReady: 3, conditions: {ScalingActive: {status: "True"}}}}
- {until: {hosts: 0}, within: 10m}
- scale: 0
- settle: 1h
