description: Edits that mean the same, or ask for less, and a class that is away for a while, replace nothing.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.40"}
- name: spare
  offerings: [{zone: a, price: "0.90"}]
pool:
  replicas: 3
  classes: [{name: general}, {name: spare}]
  template:
    resources: {cpu: "6", memory: 16384Mi}
    requirements:
    - {key: topology.kubernetes.io/zone, operator: In, values: [a, b]}
    - {key: unbounded-cloud.io/capacity-type, operator: In, values: [OnDemand]}
    node:
      taints: [{key: one, effect: NoSchedule}, {key: two, effect: NoSchedule}]
steps:
- settle: 30m
- mark: true
- note: Lists are reordered and quantities respelt
  edit:
    classes: [{name: spare}, {name: general}]
    template:
      resources: {cpu: 6000m, memory: 16Gi}
      requirements:
      - {key: unbounded-cloud.io/capacity-type, operator: In, values: [OnDemand]}
      - {key: topology.kubernetes.io/zone, operator: In, values: [b, a]}
      node:
        taints: [{key: two, effect: NoSchedule}, {key: one, effect: NoSchedule}]
- {after: 10m, note: The template is loosened, edit: {template: {resources: {cpu: "2"}, requirements: null}}}
- {after: 10m, note: It is tightened to what the machines have, edit: {template: {resources: {cpu: "8"}}}}
- {after: 10m, offerings: {class: general, zone: a, set: {price: "0.75"}}}
- {after: 10m, offerings: {class: general, zone: a, set: {unavailable: true}}}
- {after: 10m, class: {name: general, state: Invalid}}
- {after: 10m, class: {name: general, state: Stale}}
- {after: 20m, credentials: {count: 0}}
- {after: 10m, deleteClass: general}
- after: 30m
  expect: {launched: 0, drains: 0, lowestReady: 3, status: {updatedReplicas: 3}, conditions: {MachinesUpToDate: {status: True}}}
