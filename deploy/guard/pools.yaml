# Refuses to delete a pool or claim that may hold machines.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machine-pools
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - operations: [DELETE]
      apiGroups: [machines.fn.crossplane.io]
      apiVersions: ["*"]
      resources: [machinepools]
  matchConditions:
  - name: not-yet-deleted
    expression: "!has(oldObject.metadata.deletionTimestamp)"
  - name: guarded
    expression: oldObject.metadata.?labels[?'machines.fn.crossplane.io/guard'].orValue('') != 'off'
  variables:
  # Overlays replace the first two by position: the Input's specPath and statusPath.
  - name: spec
    expression: dyn(oldObject).?spec.orValue({})
  - name: status
    expression: dyn(oldObject).?status.orValue({})
  - name: references
    expression: >-
      dyn(oldObject).?spec.?crossplane.?resourceRefs.orValue([]) + dyn(oldObject).?spec.?resourceRefs.orValue([])
  # A lifetime that has ended asks for no machines, unless it has been edited since. Only Crossplane's own
  # conditions say which generation they are about. A claim's are copies, which count its composite's.
  - name: expired
    expression: >-
      dyn(oldObject).?status.?conditions.orValue([]).exists(c, c.type == 'CapacityAvailable' && c.reason == 'LifetimeEnded') &&
      (has(dyn(oldObject).metadata.namespace) ||
      dyn(oldObject).status.conditions.exists(c, c.type == 'Ready' && c.?observedGeneration.orValue(dyn(oldObject).metadata.generation) == dyn(oldObject).metadata.generation))
  # Each test covers a gap in the others: references are written before status
  # and can be lost, and neither exists before the first reconcile.
  - name: empty
    expression: >-
      (variables.spec.?replicas.orValue(-1) == 0 || variables.expired) &&
      variables.status.?replicas.orValue(-1) == 0 &&
      variables.status.?terminatingReplicas.orValue(0) == 0 &&
      !variables.references.exists(r, r.kind == 'MachineAllocation')
  # Status gives the policy once the allocations carry it, and the sweeper goes
  # by what they carry.
  - name: releases
    expression: >-
      variables.status.?deletionPolicy.orValue('') == 'ReleaseWithoutDrain' &&
      variables.spec.?deletionPolicy.orValue('') != 'Protect'
  - name: advice
    expression: >-
      'empty it and wait until its machines are gone: kubectl scale ' +
      request.resource.resource + '.' + request.resource.group + '/' + oldObject.metadata.name +
      (has(oldObject.metadata.namespace) ? ' --namespace=' + oldObject.metadata.namespace : '') +
      ' --replicas=0'
  validations:
  - expression: variables.empty || variables.releases
    reason: Forbidden
    messageExpression: "'the pool may hold machines, whose hosts would run on; ' + variables.advice"
  # A policy cannot look an object up, but it can ask for a permission. This
  # one means nothing else, and deploy/sweeper grants it.
  - expression: >-
      variables.empty || !variables.releases ||
      authorizer.serviceAccount('function-machines', 'sweeper')
      .group('machines.fn.crossplane.io').resource('sweepers').check('use').allowed()
    reason: Forbidden
    messageExpression: "'ReleaseWithoutDrain needs the sweeper, which is not installed; install it, or ' + variables.advice"
  - expression: >-
      variables.empty || !variables.releases ||
      (dyn(request.options).?propagationPolicy.orValue('') != 'Orphan' && !dyn(request.options).?orphanDependents.orValue(false))
    reason: Forbidden
    message: the sweeper does not release orphaned allocations; delete the pool without --cascade=orphan
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machine-pools
spec:
  policyName: machine-pools
  validationActions: [Deny]
