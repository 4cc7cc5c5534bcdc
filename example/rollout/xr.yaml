# A pool that replaces outdated and aged machines on Sunday nights, new one first.
#   machines plan example/rollout
#   machines simulate example/scenarios/clock-change.yaml
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachinePool
metadata:
  name: web
spec:
  replicas: 3
  classes:
  - matchLabels:
      tier: general
  template:
    resources:
      cpu: "6"
      memory: 24Gi
  placement:
    spread:
    - topologyKey: topology.kubernetes.io/zone
  disruption:
    maxSurge: 1
    maxUnavailable: 0
    # How long a new machine must be ready before an old one goes.
    minReady: 2m
    maxAge: 720h
    windows:
    - schedule: "0 1 * * SUN"
      duration: 4h
      timeZone: America/Chicago
    drain:
      mode: Job
      # Without this, a pod that cannot be evicted holds its machine for ever.
      forceAfter: 2h
