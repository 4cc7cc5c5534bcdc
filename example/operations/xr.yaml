# A pool that drains and reboots each of its machines once, two at a time. Add
# such an entry to a running pool: machines launched after it are left alone.
#   machines plan example/operations
#   machines simulate example/scenarios/operation-reboot.yaml
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: workers
spec:
  replicas: 6
  classes:
  - matchLabels:
      tier: general
  template:
    resources:
      cpu: "6"
      memory: 24Gi
  operations:
  # A new id is a new operation.
  - id: kernel-2026-12
    kind: HostSoftReboot
    # A COSI label query on each Node's labels.
    query: kubernetes.io/arch = amd64
    maxConcurrent: 2
    timeout: 20m
    # Raise this to resume after a failure. Finished machines are not repeated.
    attempt: 0
