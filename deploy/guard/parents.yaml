# Refuses to delete a composite that composes a pool which may hold machines, or one that
# composes such a composite. pools.yaml would keep the pool, but with nothing left to
# show that it is no longer wanted. The policy is evaluated once for each pool, as its params.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machine-pool-parents
spec:
  # It sees the deletions of every Composition, and must not stop those once the XRD is gone.
  failurePolicy: Ignore
  paramKind:
    apiVersion: machines.fn.crossplane.io/v1alpha1
    kind: MachinePool
  matchConstraints:
    resourceRules:
    - {operations: [DELETE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], scope: Cluster}
    excludeResourceRules:
    - {operations: [DELETE], apiGroups: ["", unbounded-cloud.io], apiVersions: ["*"], resources: ["*"]}
    objectSelector:
      matchExpressions: [{key: crossplane.io/composite, operator: Exists}]
  matchConditions:
  - name: not-yet-deleted
    expression: "!has(oldObject.metadata.deletionTimestamp)"
  - name: guarded
    expression: dyn(params).metadata.?labels[?'machines.fn.crossplane.io/guard'].orValue('') != 'off'
  - name: composes-the-pool
    expression: >-
      dyn(params).metadata.?ownerReferences.orValue([]).exists(o, o.uid == oldObject.metadata.uid ||
      (dyn(oldObject).?spec.?crossplane.?resourceRefs.orValue([]) + dyn(oldObject).?spec.?resourceRefs.orValue([]))
      .exists(r, r.apiVersion == o.apiVersion && r.kind == o.kind && r.name == o.name))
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
      !variables.references.exists(r, r.kind == 'MachineAllocation') ||
      variables.status.?deletionPolicy.orValue('') == 'ReleaseWithoutDrain' &&
      variables.spec.?deletionPolicy.orValue('') != 'Protect' &&
      authorizer.serviceAccount('function-machines', 'sweeper')
      .group('machines.fn.crossplane.io').resource('sweepers').check('use').allowed()
    reason: Forbidden
    messageExpression: >-
      dyn(oldObject).kind == 'MachineTenant' ?
      'the tenant still has pools; delete the MachineRequests in the namespace ' + oldObject.metadata.name + ', and wait until their pools are gone' :
      'it composes ' + params.kind + ' ' + params.metadata.name +
      ', which may hold machines, whose hosts would run on; have it set the replicas of that pool to 0, and wait until they are gone'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machine-pool-parents
spec:
  policyName: machine-pool-parents
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
