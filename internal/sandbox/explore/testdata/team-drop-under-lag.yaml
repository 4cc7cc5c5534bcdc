description: Under a steady lag, Crossplane cannot drop a deleted request's empty pool. That holds up no other request.
crossplane: {maxIdle: 2m}
classes: [{name: one, offerings: [{}]}]
tenant: {classes: [{name: one}]}
requests: {r: {replicas: 1}}
steps:
- {lag: {MachinePool: 45s}}
- {after: 1m5s, editRequests: {r: null}}
- {after: 10m, editRequests: {s: {replicas: 2}}}
- {after: 10m, expect: {hosts: 2}}
- {heal: true}
- {settle: 1h}
