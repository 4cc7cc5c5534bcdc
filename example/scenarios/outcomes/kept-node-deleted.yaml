description: A machine that its Node asked to keep stays kept when that Node is deleted.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 3}
steps:
- settle: 1h
- annotate: {machines: [0], object: Node, with: do-not-repair}
- mark: true
- break: {fault: Dead, machines: [0]}
- {after: 25m, delete: {machines: [0], object: Node}}
- {after: 50m, expect: {ready: 3, hosts: 4, released: 0, mostRuns: 0}}
