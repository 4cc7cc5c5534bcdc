# For kube-state-metrics' --custom-resource-state-config-file. To cover an XRD of
# your own, repeat the entry with its kind and paths.
kind: CustomResourceStateMetrics
spec:
  resources:
  - groupVersionKind:
      group: machines.fn.crossplane.io
      version: v1alpha1
      kind: MachinePool
    metricNamePrefix: machinepool
    labelsFromPath:
      pool: [metadata, name]
    # A field that a pool leaves out is no error.
    errorLogV: 5
    metrics:
    - name: spec_replicas
      help: Machines asked for. Absent for a pool of capacity.
      each: {type: Gauge, gauge: {path: [spec, replicas]}}
    - name: replicas
      help: Machines that are launching or running.
      each: {type: Gauge, gauge: {path: [status, replicas]}}
    - name: ready_replicas
      help: Machines that are ready.
      each: {type: Gauge, gauge: {path: [status, readyReplicas]}}
    - name: updated_replicas
      help: Machines that are not outdated.
      each: {type: Gauge, gauge: {path: [status, updatedReplicas]}}
    - name: spot_replicas
      help: Machines that are spot capacity.
      each: {type: Gauge, gauge: {path: [status, spotReplicas]}}
    - name: terminating_replicas
      help: Machines that are leaving or held.
      each: {type: Gauge, gauge: {path: [status, terminatingReplicas]}}
    - name: hourly_cost
      help: Price of the machines that are not yet released, in the pool's main currency.
      labelsFromPath:
        currency: [status, hourlyCost, currency]
        tenant: [metadata, labels, machines.fn.crossplane.io/tenant]
      each: {type: Gauge, gauge: {path: [status, hourlyCost, amount]}}
    - name: other_hourly_cost
      help: The same, in each other currency.
      labelsFromPath:
        tenant: [metadata, labels, machines.fn.crossplane.io/tenant]
      each:
        type: Gauge
        gauge:
          path: [status, hourlyCost, otherCurrencies]
          valueFrom: [amount]
          labelsFromPath:
            currency: [currency]
    - name: unpriced_machines
      help: Machines that are billed, and are in no sum.
      labelsFromPath:
        tenant: [metadata, labels, machines.fn.crossplane.io/tenant]
      each: {type: Gauge, gauge: {path: [status, hourlyCost, unpricedMachines]}}
    - name: condition
      help: Always 1, for each condition with its status and reason.
      each:
        type: Info
        info:
          path: [status, conditions]
          labelsFromPath:
            type: [type]
            status: [status]
            reason: [reason]
  - groupVersionKind:
      group: machines.fn.crossplane.io
      version: v1alpha1
      kind: MachineTenant
    metricNamePrefix: machinetenant
    labelsFromPath:
      tenant: [metadata, name]
    errorLogV: 5
    metrics:
    - name: quota_requests
      help: Requests that the quota allows.
      each: {type: Gauge, gauge: {path: [spec, quota, requests]}}
    - name: quota_machines
      help: Machines that the quota allows.
      each: {type: Gauge, gauge: {path: [spec, quota, machines]}}
    - name: quota_hourly_cost
      help: Cost an hour that the quota allows.
      labelsFromPath:
        currency: [spec, quota, hourlyCost, currency]
      each: {type: Gauge, gauge: {path: [spec, quota, hourlyCost, amount]}}
    - name: used_requests
      help: Requests charged against it.
      each: {type: Gauge, gauge: {path: [status, used, requests]}}
    - name: used_machines
      help: Machines charged against it.
      each: {type: Gauge, gauge: {path: [status, used, machines]}}
    - name: used_hourly_cost
      help: Cost an hour charged against it.
      labelsFromPath:
        currency: [status, used, hourlyCost, currency]
      each: {type: Gauge, gauge: {path: [status, used, hourlyCost, amount]}}
