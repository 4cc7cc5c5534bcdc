description: Pods get machines, in their zone if they have one. One that never binds gets one try, and steady load buys nothing back.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.52"}
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 6, pods: {scaleDownAfter: 5m}}}
steps:
- workloadController: true
- lag: {all: 30s}
- pods: {name: db, count: 1, cpu: 6, zone: b}
- pods: {name: web, count: 6, cpu: 4}
- {until: {pendingPods: 0}, within: 10m}
- expect: {launched: 4, machines: [{zone: b, count: 1}]}
- pods: {name: web, count: 20, cpu: 4}
- {after: 15m, expect: {ready: 6, pendingPods: 10, conditions: {ScalingActive: {reason: AtMaximum}}}}
- mark: true
- pods: {name: web, count: 3}
- {after: 1h, expect: {ready: 3, pendingPods: 0, launched: 0}}
- pods: {name: odd, count: 1, cpu: 7, unbindable: true}
- {after: 2h, expect: {ready: 3, launched: 1, conditions: {ScalingActive: {reason: PodsUnhelped, message: default/odd-}}}}
