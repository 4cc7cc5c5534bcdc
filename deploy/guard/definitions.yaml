# Refuses to delete the XRD or its CRD while any pool may hold machines, since
# the API server would then remove every pool without asking pools.yaml. The
# policy is evaluated once for each pool, as its params.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machine-pool-definitions
spec:
  failurePolicy: Fail
  paramKind:
    apiVersion: machines.fn.crossplane.io/v1alpha1
    kind: MachinePool
  matchConstraints:
    resourceRules:
    - operations: [DELETE]
      apiGroups: [apiextensions.crossplane.io, apiextensions.k8s.io]
      apiVersions: ["*"]
      resources: [compositeresourcedefinitions, customresourcedefinitions]
      # A request to delete a whole collection has no name.
      resourceNames: [machinepools.machines.fn.crossplane.io, ""]
  matchConditions:
  - name: same-group
    expression: params.apiVersion.startsWith(dyn(oldObject).spec.group + '/')
  variables:
  # Overlays replace the first two by position, as in pools.yaml.
  - name: spec
    expression: dyn(params).?spec.orValue({})
  - name: status
    expression: dyn(params).?status.orValue({})
  - name: references
    expression: >-
      dyn(params).?spec.?crossplane.?resourceRefs.orValue([]) + dyn(params).?spec.?resourceRefs.orValue([])
  - name: expired
    expression: >-
      dyn(params).?status.?conditions.orValue([]).exists(c, c.type == 'CapacityAvailable' && c.reason == 'LifetimeEnded') &&
      (has(dyn(params).metadata.namespace) ||
      dyn(params).status.conditions.exists(c, c.type == 'Ready' && c.?observedGeneration.orValue(dyn(params).metadata.generation) == dyn(params).metadata.generation))
  validations:
  - expression: >-
      (variables.spec.?replicas.orValue(-1) == 0 || variables.expired) &&
      variables.status.?replicas.orValue(-1) == 0 &&
      variables.status.?terminatingReplicas.orValue(0) == 0 &&
      !variables.references.exists(r, r.kind == 'MachineAllocation')
    reason: Forbidden
    messageExpression: >-
      params.kind + ' ' + params.metadata.name + ' may hold machines, whose hosts would run on; empty every pool first'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machine-pool-definitions
spec:
  policyName: machine-pool-definitions
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
