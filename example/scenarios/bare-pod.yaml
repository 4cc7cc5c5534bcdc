description: A pod with no controller stops kubectl altogether. The pool names that cause, and the drain goes on once the pod is deleted or --force is given.
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: general}]
steps:
- settle: 30m
- mark: true
- break: {fault: UnmanagedPod}
- annotate: {machines: [0], with: remove-first}
- scale: 2
- {until: {conditions: {NeedsOperator: {status: True}}}, within: 2m}
- expect: {conditions: {NeedsOperator: {reason: UnmanagedPod, message: --force}}}
- after: 30m
  expect: {released: 0, cordoned: 1, conditions: {NeedsOperator: {reason: UnmanagedPod}}}
- mend: {fault: UnmanagedPod, machines: [0]}
- {until: {hosts: 2, conditions: {NeedsOperator: {status: False}}}, within: 5m}

- scale: 1
- {until: {conditions: {NeedsOperator: {reason: UnmanagedPod}}}, within: 2m}
- editInput: {drainJob: {extraArgs: [--force]}}
- {until: {hosts: 1, conditions: {NeedsOperator: {status: False}}}, within: 5m}
