# Two A100 machines on Azure, whose offerings list no GPUs: the class's label says
# what it has, and the size is a number of machines.
#   machines plan example/azure-gpu
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: inference
spec:
  replicas: 2
  classes:
  - matchLabels:
      gpu-model: a100
  template:
    node:
      taints:
      - key: nvidia.com/gpu
        effect: NoSchedule
      # The pool cannot wait for GPUs that it did not ask for. Have whatever installs
      # the driver take this taint off, and a machine is ready only then.
      startupTaints:
      - key: example.org/driver-pending
        effect: NoSchedule
  repair:
    # Time to install the driver.
    readyTimeout: 40m
