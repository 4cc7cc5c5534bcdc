# Prometheus recording rules for cost, over the series of kube-state-metrics.yaml.
# Currencies are never added up.
groups:
- name: machine-pool-cost
  rules:
  # max, since several replicas of kube-state-metrics each report every pool.
  - record: pool:machinepool_hourly_cost:max
    expr: >-
      max by (cluster, pool, tenant, currency) (machinepool_hourly_cost) or
      max by (cluster, pool, tenant, currency) (machinepool_other_hourly_cost)
  - record: pool:machinepool_unpriced_machines:max
    expr: max by (cluster, pool, tenant) (machinepool_unpriced_machines)
  # Pools without the label machines.fn.crossplane.io/tenant are added up with no tenant.
  - record: tenant:machinepool_hourly_cost:sum
    expr: sum by (cluster, tenant, currency) (pool:machinepool_hourly_cost:max)
  - record: tenant:machinepool_unpriced_machines:sum
    expr: sum by (cluster, tenant) (pool:machinepool_unpriced_machines:max)
  # Use against quota, for the tenants that have one.
  - record: tenant:machinetenant_requests_used:ratio
    expr: max by (cluster, tenant) (machinetenant_used_requests) / max by (cluster, tenant) (machinetenant_quota_requests)
  - record: tenant:machinetenant_machines_used:ratio
    expr: max by (cluster, tenant) (machinetenant_used_machines) / max by (cluster, tenant) (machinetenant_quota_machines)
  - record: tenant:machinetenant_hourly_cost_used:ratio
    expr: max by (cluster, tenant, currency) (machinetenant_used_hourly_cost) / max by (cluster, tenant, currency) (machinetenant_quota_hourly_cost)
