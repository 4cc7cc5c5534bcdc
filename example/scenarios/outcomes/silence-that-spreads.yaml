description: A pool that falls silent over six minutes is left alone like one that does so at once.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}]}]
pool: {classes: [{name: g}], replicas: 9}
steps:
- settle: 1h
- mark: true
- {break: {fault: Dead, first: 3}, for: 50m}
- {after: 3m, break: {fault: Dead, machines: [3,4,5]}, for: 47m}
- {after: 3m, break: {fault: Dead, machines: [6,7,8]}, for: 44m}
- {after: 55m, expect: {released: 0, mostRuns: 0}}
