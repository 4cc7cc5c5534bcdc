# Crossplane deletes whatever its pipeline no longer returns. With the function's step
# gone from the Composition that is every allocation, and each would be fenced and
# drained. So Crossplane may delete only what the function has finished with.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machine-pool-allocations
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - operations: [DELETE]
      apiGroups: [unbounded-cloud.io]
      apiVersions: ["*"]
      resources: [machineallocations, machineoperations]
    objectSelector:
      matchExpressions: [{key: machines.fn.crossplane.io/pool, operator: Exists}]
  matchConditions:
  # Change this if the name of Crossplane's account does not end in crossplane.
  - name: by-crossplane
    expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:[^:]*crossplane$')
  variables:
  - name: annotations
    expression: oldObject.metadata.?annotations.orValue({})
  validations:
  - expression: >-
      request.resource.resource != 'machineallocations' ||
      'machines.fn.crossplane.io/abandon' in variables.annotations &&
      variables.annotations['machines.fn.crossplane.io/abandon'] == 'true' ||
      dyn(oldObject).?status.?conditions.orValue([]).exists(c, c.type == 'Released' && c.status == 'True')
    reason: Forbidden
    message: its host has not been released; put the step of function-machines back in the pool's Composition
  - expression: variables.annotations[?'machines.fn.crossplane.io/needed'].orValue('') != 'true'
    reason: Forbidden
    message: its outcome has not been recorded; put the step of function-machines back in the pool's Composition
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machine-pool-allocations
spec:
  policyName: machine-pool-allocations
  validationActions: [Deny]
