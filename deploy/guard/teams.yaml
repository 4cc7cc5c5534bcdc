# Refuses to delete a MachineTenant that has pools, which nothing would then manage.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machine-tenants
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {operations: [DELETE], apiGroups: [machines.fn.crossplane.io], apiVersions: ["*"], resources: [machinetenants]}
  matchConditions:
  - name: not-yet-deleted
    expression: "!has(oldObject.metadata.deletionTimestamp)"
  - name: guarded
    expression: oldObject.metadata.?labels[?'machines.fn.crossplane.io/guard'].orValue('') != 'off'
  validations:
  # References are written before status, and can be lost.
  - expression: >-
      dyn(oldObject).?status.?pools.orValue(0) == 0 &&
      !dyn(oldObject).?spec.?crossplane.?resourceRefs.orValue([]).exists(r, r.kind == 'MachinePool')
    reason: Forbidden
    messageExpression: >-
      'the tenant still has pools; delete the MachineRequests in the namespace ' + oldObject.metadata.name + ', and wait until their pools are gone'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machine-tenants
spec:
  policyName: machine-tenants
  validationActions: [Deny]
---
# Refuses to delete the XRD or CRD of tenants or requests while any tenant has a pool. The API
# server would remove every one of them. The policy is evaluated once for each such pool.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machine-tenant-definitions
spec:
  # It must not stop these deletions once the MachinePool's own XRD is gone.
  failurePolicy: Ignore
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
      resourceNames: [machinetenants.machines.fn.crossplane.io, machinerequests.machines.fn.crossplane.io, ""]
  matchConditions:
  - name: ours
    expression: oldObject.metadata.name in ['machinetenants.machines.fn.crossplane.io', 'machinerequests.machines.fn.crossplane.io']
  validations:
  - expression: "!dyn(params).metadata.?annotations[?'machines.fn.crossplane.io/grant'].hasValue()"
    reason: Forbidden
    messageExpression: "'a tenant still has the pool ' + params.metadata.name + '; delete every MachineRequest first, and wait until their pools are gone'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machine-tenant-definitions
spec:
  policyName: machine-tenant-definitions
  validationActions: [Deny]
  paramRef:
    selector:
      matchExpressions: [{key: machines.fn.crossplane.io/tenant, operator: Exists}]
    parameterNotFoundAction: Allow
