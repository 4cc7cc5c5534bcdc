# Prometheus rules over the series of kube-state-metrics.yaml. Each drops the
# reason, so that a change of reason does not restart its clock.
groups:
- name: machine-pools
  rules:
  - alert: MachinePoolShortOfCapacity
    expr: max without (type, status, reason) (machinepool_condition{type="CapacityAvailable", status="False"})
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Pool {{ $labels.pool }} cannot get the machines that it needs.
      description: Its CapacityAvailable condition says why. Run kubectl describe machinepools.machines.fn.crossplane.io {{ $labels.pool }}.
  - alert: MachinePoolNeedsOperator
    expr: max without (type, status, reason) (machinepool_condition{type="NeedsOperator", status="True"})
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Pool {{ $labels.pool }} waits for an operator, and may be paying for hosts that it cannot release.
      description: Its NeedsOperator condition says what to do. Run kubectl describe machinepools.machines.fn.crossplane.io {{ $labels.pool }}.
  - alert: MachinePoolRolloutHalted
    expr: max without (type, status, reason) (machinepool_condition{type="MachinesUpToDate", reason="RolloutHalted"})
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: The rollout of pool {{ $labels.pool }} has halted, since new machines die or do not become ready.
      description: Its MachinesUpToDate condition names the machines or the revision. Run kubectl describe machinepools.machines.fn.crossplane.io {{ $labels.pool }}.
  - alert: MachinePoolNotSynced
    expr: max without (type, status, reason) (machinepool_condition{type="Synced", status="False"})
    for: 10m
    labels:
      severity: critical
    annotations:
      summary: Crossplane does not reconcile pool {{ $labels.pool }}, so nothing repairs or releases its machines.
      description: Its Synced condition says why. Run kubectl describe machinepools.machines.fn.crossplane.io {{ $labels.pool }}.
