# For promtool test rules. In each test one pool must fire, on time, and its
# neighbours must not.
rule_files: [../../deploy/monitoring/alerts.yaml]
tests:
- name: A shortage fires although its reason changes. A short one does not.
  interval: 1m
  input_series:
  - series: machinepool_condition{pool="bad", type="CapacityAvailable", status="False", reason="CoolingDown"}
    values: 1x7 stale
  - series: machinepool_condition{pool="bad", type="CapacityAvailable", status="False", reason="NothingFits"}
    values: _x8 1x20
  - series: machinepool_condition{pool="brief", type="CapacityAvailable", status="False", reason="CoolingDown"}
    values: 1x5 stale
  - series: machinepool_condition{pool="fine", type="CapacityAvailable", status="True", reason="Available"}
    values: 1x30
  - series: machinepool_condition{pool="new", type="CapacityAvailable", status="Unknown", reason="AwaitingResources"}
    values: 1x30
  alert_rule_test:
  - alertname: MachinePoolShortOfCapacity
    eval_time: 14m
  - alertname: MachinePoolShortOfCapacity
    eval_time: 15m
    exp_alerts:
    - exp_labels: {pool: bad, severity: warning}
      exp_annotations:
        summary: Pool bad cannot get the machines that it needs.
        description: Its CapacityAvailable condition says why. Run kubectl describe machinepools.machines.fn.crossplane.io bad.
- name: NeedsOperator is bad when True.
  interval: 1m
  input_series:
  - series: machinepool_condition{pool="bad", type="NeedsOperator", status="True", reason="OwnershipUnknown"}
    values: 1x30
  - series: machinepool_condition{pool="fine", type="NeedsOperator", status="False", reason="NothingToDo"}
    values: 1x30
  alert_rule_test:
  - alertname: MachinePoolNeedsOperator
    eval_time: 4m
  - alertname: MachinePoolNeedsOperator
    eval_time: 5m
    exp_alerts:
    - exp_labels: {pool: bad, severity: warning}
      exp_annotations:
        summary: Pool bad waits for an operator, and may be paying for hosts that it cannot release.
        description: Its NeedsOperator condition says what to do. Run kubectl describe machinepools.machines.fn.crossplane.io bad.
- name: A rollout that runs or waits has not halted.
  interval: 1m
  input_series:
  - series: machinepool_condition{pool="bad", type="MachinesUpToDate", status="False", reason="RolloutHalted"}
    values: 1x30
  - series: machinepool_condition{pool="busy", type="MachinesUpToDate", status="False", reason="RollingOut"}
    values: 1x30
  - series: machinepool_condition{pool="waiting", type="MachinesUpToDate", status="False", reason="OutsideWindow"}
    values: 1x30
  alert_rule_test:
  - alertname: MachinePoolRolloutHalted
    eval_time: 9m
  - alertname: MachinePoolRolloutHalted
    eval_time: 10m
    exp_alerts:
    - exp_labels: {pool: bad, severity: warning}
      exp_annotations:
        summary: The rollout of pool bad has halted, since new machines die or do not become ready.
        description: Its MachinesUpToDate condition names the machines or the revision. Run kubectl describe machinepools.machines.fn.crossplane.io bad.
- name: The gap of an upgrade does not fire.
  interval: 1m
  input_series:
  - series: machinepool_condition{pool="bad", type="Synced", status="False", reason="ReconcileError"}
    values: 1x30
  - series: machinepool_condition{pool="upgraded", type="Synced", status="False", reason="ReconcileError"}
    values: 1x2 stale
  - series: machinepool_condition{pool="fine", type="Synced", status="True", reason="ReconcileSuccess"}
    values: 1x30
  alert_rule_test:
  - alertname: MachinePoolNotSynced
    eval_time: 9m
  - alertname: MachinePoolNotSynced
    eval_time: 10m
    exp_alerts:
    - exp_labels: {pool: bad, severity: critical}
      exp_annotations:
        summary: Crossplane does not reconcile pool bad, so nothing repairs or releases its machines.
        description: Its Synced condition says why. Run kubectl describe machinepools.machines.fn.crossplane.io bad.
