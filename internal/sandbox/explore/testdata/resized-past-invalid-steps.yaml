description: The steps of a rollout cannot be read. To grow and shrink again leaves one canary, as surge, and replaces no machine.
classes: [{name: one, offerings: [{}]}]
pool: {replicas: 4, classes: [{name: one}], disruption: {rollout: {steps: [{machines: 2, approval: true}, {machines: 1}]}}}
steps:
- {after: 10m, edit: {template: {node: {labels: {release: r1}}}}}
- {after: 3m, scale: 8}
- {after: 5m, scale: 4}
- {after: 15m, expect: {ready: 5, status: {updatedReplicas: 1}}}
- {settle: 1h}
