# A pool that reboots an unhealthy machine, and replaces it if that does not help.
#   machines plan example/repair
#   machines simulate example/scenarios/repair-reboot.yaml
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
  repair:
    # A machine that is not ready this long after its launch is given up.
    readyTimeout: 15m
    # This list replaces the default one, so it repeats the rules on Ready.
    conditions:
    - {type: Ready, status: "False", for: 5m}
    - {type: Ready, status: Unknown, for: 5m}
    - {type: DiskPressure, status: "True", for: 30m}
    rebootFirst: true
    # With more than this unhealthy, repair slows to one machine at a time.
    maxUnhealthy: 30%
