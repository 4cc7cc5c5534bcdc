description: Each thing that outdates a machine replaces every machine once, the new one first.
classes:
- name: general
  labels: {tier: general}
  offerings:
  - {zone: a, cpu: 8, price: "0.38"}
  - {zone: a, cpu: 16, price: "0.76"}
  - {zone: b, cpu: 16, price: "0.80"}
- name: other
  labels: {tier: general}
  offerings: [{zone: b, cpu: 16, price: "0.90"}]
pool:
  replicas: 2
  classes: [{matchLabels: {tier: general}}]
steps:
- settle: 30m
- mark: true
- edit: {template: {resources: {cpu: "12"}}}
- settle: 1h
- expect: {launched: 2, capacity: {cpu: 32}}
- edit: {template: {requirements: [{key: topology.kubernetes.io/zone, operator: NotIn, values: [a]}]}}
- settle: 1h
- expect: {launched: 4, machines: [{zone: b, count: 2}]}
- edit: {template: {node: {taints: [{key: dedicated, effect: NoSchedule}]}}}
- settle: 1h
- expect: {launched: 6}
- deleteClass: general
- {after: 1m, note: The class is made again under a new UID, class: {name: general}}
- settle: 1h
- expect: {launched: 8, machines: [{class: general, count: 2}]}
- {note: The class leaves the selection, class: {name: general, labels: {tier: retired}}}
- settle: 1h
- expect:
    machines: [{class: other, count: 2}]
    launched: 10
    drains: 10
    lowestReady: 2
    peakHosts: 3
    events: [{reason: MachineLeaving, message: Outdated, warning: false, count: 10}, {warning: true, count: 0}]
