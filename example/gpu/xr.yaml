# Ten A100 GPUs, from the cheapest mix of shapes.
#   machines plan example/gpu --explain
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: training
spec:
  capacity:
    nvidia.com/gpu: "10"
  classes:
  - matchLabels:
      tier: gpu
  template:
    # A machine is ready only once its Node advertises a GPU.
    resources:
      nvidia.com/gpu: "1"
    requirements:
    - key: example.org/gpu-model
      operator: In
      values: [a100]
    node:
      taints:
      - key: nvidia.com/gpu
        effect: NoSchedule
  placement:
    maxHourlyCost:
      amount: "50.00"
      currency: USD
  repair:
    # Time to install the driver.
    readyTimeout: 40m
