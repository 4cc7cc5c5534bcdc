description: A Ready Node that loses the GPUs it was bought for is rebooted after the usual tolerance, then replaced. A dip causes nothing.
classes:
- name: gpu
  offerings: [{zone: a, cpu: 96, gpu: 8, price: "32.00"}]
pool:
  replicas: 4
  classes: [{name: gpu}]
  template: {resources: {nvidia.com/gpu: "8"}}
steps:
- settle: 30m
- mark: true
- {break: {fault: DeadGPUs, machines: [0]}, for: 2m}
- {after: 1m, expect: {capacity: {nvidia.com/gpu: 24}}}
- {after: 30m, expect: {ready: 4, mostRuns: 0, launched: 0, drains: 0}}

- {note: A reboot brings these back, break: {fault: LostGPUs, machines: [1]}}
- {after: 9m50s, expect: {mostRuns: 0, conditions: {MachinesHealthy: {status: False}}}}
- {until: {ran: {HostHardReboot: 1}}, within: 2m}
- {after: 30m, expect: {ready: 4, ran: {HostHardReboot: 1}, launched: 0, drains: 0}}

- mark: true
- {note: No reboot brings these back, break: {fault: DeadGPUs, machines: [2]}}
- {after: 9m50s, expect: {mostRuns: 0, launched: 0}}
- {until: {ran: {HostHardReboot: 1}}, within: 2m}
- after: 30m
  expect:
    {ready: 4, hosts: 4, capacity: {nvidia.com/gpu: 32}, machines: [{machines: [2], count: 0}],
     ran: {HostHardReboot: 1}, launched: 1, drains: 1, released: 1, conditions: {MachinesHealthy: {status: True}}}
