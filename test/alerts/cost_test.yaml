# For promtool test rules.
rule_files: [../../deploy/monitoring/cost.yaml]
tests:
- name: Costs add up by tenant and currency, and count once however many exporters run.
  interval: 1m
  input_series:
  - {series: 'machinepool_hourly_cost{pool="train", tenant="ml", currency="USD", instance="a"}', values: 8x10}
  - {series: 'machinepool_hourly_cost{pool="train", tenant="ml", currency="USD", instance="b"}', values: 8x10}
  - {series: 'machinepool_other_hourly_cost{pool="train", tenant="ml", currency="EUR", instance="a"}', values: 3x10}
  - {series: 'machinepool_hourly_cost{pool="serve", tenant="ml", currency="USD", instance="a"}', values: 1.5x4 stale}
  - {series: 'machinepool_hourly_cost{pool="shop", tenant="web", currency="USD", instance="a"}', values: 2x10}
  - {series: 'machinepool_hourly_cost{pool="shared", currency="USD", instance="a"}', values: 0.25x10}
  - {series: 'machinepool_unpriced_machines{pool="train", tenant="ml", instance="a"}', values: 2x10}
  - {series: 'machinepool_unpriced_machines{pool="train", tenant="ml", instance="b"}', values: 2x10}
  - {series: 'machinepool_unpriced_machines{pool="lab", tenant="ml", instance="a"}', values: 1x10}
  promql_expr_test:
  - expr: pool:machinepool_hourly_cost:max{pool="train"}
    eval_time: 2m
    exp_samples:
    - {labels: 'pool:machinepool_hourly_cost:max{pool="train", tenant="ml", currency="USD"}', value: 8}
    - {labels: 'pool:machinepool_hourly_cost:max{pool="train", tenant="ml", currency="EUR"}', value: 3}
  - expr: tenant:machinepool_hourly_cost:sum
    eval_time: 2m
    exp_samples:
    - {labels: 'tenant:machinepool_hourly_cost:sum{tenant="ml", currency="USD"}', value: 9.5}
    - {labels: 'tenant:machinepool_hourly_cost:sum{tenant="ml", currency="EUR"}', value: 3}
    - {labels: 'tenant:machinepool_hourly_cost:sum{tenant="web", currency="USD"}', value: 2}
    - {labels: 'tenant:machinepool_hourly_cost:sum{currency="USD"}', value: 0.25}
  # The pool serve is gone by then.
  - expr: tenant:machinepool_hourly_cost:sum{tenant="ml", currency="USD"}
    eval_time: 7m
    exp_samples:
    - {labels: 'tenant:machinepool_hourly_cost:sum{tenant="ml", currency="USD"}', value: 8}
  - expr: tenant:machinepool_unpriced_machines:sum
    eval_time: 2m
    exp_samples:
    - {labels: 'tenant:machinepool_unpriced_machines:sum{tenant="ml"}', value: 3}
- name: Use is held against each quota that a tenant has.
  interval: 1m
  input_series:
  - {series: 'machinetenant_used_machines{tenant="ml", instance="a"}', values: 30x10}
  - {series: 'machinetenant_used_machines{tenant="ml", instance="b"}', values: 30x10}
  - {series: 'machinetenant_quota_machines{tenant="ml", instance="a"}', values: 40x10}
  - {series: 'machinetenant_used_machines{tenant="web", instance="a"}', values: 3x10}
  - {series: 'machinetenant_used_hourly_cost{tenant="ml", currency="USD"}', values: 50x10}
  - {series: 'machinetenant_quota_hourly_cost{tenant="ml", currency="USD"}', values: 200x10}
  promql_expr_test:
  - expr: '{__name__=~"tenant:machinetenant_.*"}'
    eval_time: 2m
    exp_samples:
    - {labels: 'tenant:machinetenant_machines_used:ratio{tenant="ml"}', value: 0.75}
    - {labels: 'tenant:machinetenant_hourly_cost_used:ratio{tenant="ml", currency="USD"}', value: 0.25}
