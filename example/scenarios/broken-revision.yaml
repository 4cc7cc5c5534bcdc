description: The new image gives Ready Nodes with no GPU. The rollout halts, no old machine goes, and a revert ends it.
classes:
- name: gpu
  offerings: [{zone: a, gpu: 1, price: "3.10"}]
pool:
  replicas: 4
  classes: [{name: gpu}]
  template:
    resources: {nvidia.com/gpu: "1"}
  disruption: {maxUnavailable: 1}
steps:
- settle: 30m
- mark: true
- class: {name: gpu, revision: v2, defect: NoGPU}
- {after: 10m, expect: {status: {machines: [{phase: Joining, reason: ResourceMissing}]}}}
- after: 3h
  expect:
    machines: [{machines: [0, 1, 2, 3], phase: Ready, count: 4}]
    lowestReady: 4
    peakHosts: 5
    launched: 2..6
    conditions:
      Ready: {status: True}
      # A class resolves to a hash of its inputs. This is the one of v2.
      MachinesUpToDate: {status: False, reason: RolloutHalted, message: class gpu at revision 8a0aa1a3}

- mark: true
- {note: The image is reverted, class: {name: gpu, revision: v1, defect: null}}
- {until: {conditions: {MachinesUpToDate: {status: True}}}, within: 5m}
- settle: 30m
- expect: {machines: [{machines: [0, 1, 2, 3], count: 4}], hosts: 4, launched: 0, lowestReady: 4}
