# A patch for Argo CD's own ConfigMap:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-cm.yaml
data:
  # Crossplane copies a claim's labels to its composite, which tracking by label
  # would then take for the Application's, and prune.
  application.resourceTrackingMethod: annotation
  resource.customizations.health.machines.fn.crossplane.io_MachinePool: |
    local conditions = {}
    for _, c in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[c.type] = c
    end

    local synced = conditions.Synced
    if synced and synced.reason == "ReconcilePaused" then
      return {status = "Suspended", message = "Crossplane's reconciliation is paused"}
    end
    if not synced or (synced.observedGeneration and synced.observedGeneration < obj.metadata.generation) then
      return {status = "Progressing", message = "Waiting for Crossplane to see the request"}
    end

    -- The first row that matches decides.
    local rules = {
      {type = "Synced", status = "False", health = "Degraded"},
      -- A claim stays Synced and Ready when its composite's pipeline fails. Only this shows it.
      {type = "NeedsOperator", reason = "FatalError", health = "Degraded"},
      {type = "NeedsOperator", status = "True", health = "Degraded"},
      {type = "MachinesUpToDate", reason = "RolloutHalted", health = "Degraded"},
      {type = "MachinesUpToDate", reason = "RolloutBlocked", health = "Degraded"},
      {type = "OperationsComplete", reason = "OperationFailed", health = "Degraded"},
      {type = "OperationsComplete", reason = "OperationRefused", health = "Degraded"},
      {type = "CapacityAvailable", status = "Unknown", health = "Progressing"},
      {type = "CapacityAvailable", reason = "AwaitingRoom", health = "Progressing"},
      {type = "CapacityAvailable", status = "False", health = "Degraded"},
      {type = "MachinesUpToDate", reason = "AwaitingApproval", health = "Suspended"},
      {type = "MachinesUpToDate", reason = "RollingOut", health = "Progressing"},
      {type = "MachinesUpToDate", reason = "Soaking", health = "Progressing"},
      {type = "OperationsComplete", reason = "OperationRunning", health = "Progressing"},
    }
    for _, rule in ipairs(rules) do
      local c = conditions[rule.type]
      if c and (c.status == rule.status or (rule.reason and c.reason == rule.reason)) then
        return {status = rule.health, message = c.type .. ": " .. (c.message or c.reason or c.status)}
      end
    end

    if not conditions.Ready or conditions.Ready.status ~= "True" then
      return {status = "Progressing", message = "Waiting for machines to be ready"}
    end
    -- The next sync may delete the pool, which the guard refuses until they are gone.
    if (obj.status.terminatingReplicas or 0) > 0 then
      return {status = "Progressing", message = "Waiting for machines to leave"}
    end
    return {status = "Healthy", message = "The pool is ready"}
