description: Nodes lack the GPU that their offering lists. Headroom buys one machine, not ever more.
classes: [{name: general, defect: NoGPU, offerings: [{zone: a, price: "3", gpu: 1}]}]
pool: {classes: [{name: general}], autoscaling: {maxReplicas: 30, pods: {headroom: 1}}}
steps:
- workloadController: true
- {after: 1h, expect: {hosts: 1}}
