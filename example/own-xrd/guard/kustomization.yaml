# A copy of the deletion guard for BuildFarms.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../../deploy/guard
nameSuffix: -buildfarms
patches:
- target: {kind: ValidatingAdmissionPolicy, name: machine-pools}
  patch: |
    - {op: replace, path: /spec/matchConstraints/resourceRules/0/apiGroups, value: [example.org]}
    - {op: replace, path: /spec/matchConstraints/resourceRules/0/resources, value: [buildfarms]}
    - {op: replace, path: /spec/variables/0/expression, value: "dyn(oldObject).?spec.?workers.orValue({})"}
    - {op: replace, path: /spec/variables/1/expression, value: "dyn(oldObject).?status.?workers.orValue({})"}
- target: {kind: ValidatingAdmissionPolicy, name: machine-pool-definitions}
  patch: |
    - {op: replace, path: /spec/paramKind, value: {apiVersion: example.org/v1alpha1, kind: BuildFarm}}
    - {op: replace, path: /spec/matchConstraints/resourceRules/0/resourceNames, value: [buildfarms.example.org, ""]}
    - {op: replace, path: /spec/variables/0/expression, value: "dyn(params).?spec.?workers.orValue({})"}
    - {op: replace, path: /spec/variables/1/expression, value: "dyn(params).?status.?workers.orValue({})"}
- target: {kind: ValidatingAdmissionPolicy, name: machine-pool-parents}
  patch: |
    - {op: replace, path: /spec/paramKind, value: {apiVersion: example.org/v1alpha1, kind: BuildFarm}}
    - {op: replace, path: /spec/variables/0/expression, value: "dyn(params).?spec.?workers.orValue({})"}
    - {op: replace, path: /spec/variables/1/expression, value: "dyn(params).?status.?workers.orValue({})"}
- target: {name: machine-tenant.*}
  patch: |
    {apiVersion: v1, kind: Any, metadata: {name: any}, $patch: delete}
