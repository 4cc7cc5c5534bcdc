description: A Node with a leaving machine's name and labels, and another host's providerID, is neither drained nor deleted.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 4
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- {note: The name is taken before a scale-down, break: {fault: Namesake, machines: [0]}}
- annotate: {machines: [0], with: remove-first}
- {after: 1m, scale: 3}
- {after: 30m, expect: {namesakes: 1, drains: 0, hosts: 3, allocations: 3, ready: 3, machines: [{machines: [0], count: 0}]}}

- scale: 2
- until: {machines: [{phase: Releasing, count: 1}]}
- {note: The name is taken between a drain and the deletion of the Node, break: {fault: Namesake, phase: Releasing}}
- {after: 30m, expect: {namesakes: 2, drains: 1, hosts: 2, allocations: 2, ready: 2}}

- mark: true
- {note: The name of a machine that was to stay is taken, break: {fault: Namesake, first: 1}}
- {after: 1h, expect: {namesakes: 3, drains: 0, launched: 1, released: 1, hosts: 2, allocations: 2, ready: 2}}
