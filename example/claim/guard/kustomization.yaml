# A copy of the deletion guard for NodeGroups and their composites. The claim
# needs it too: once deleted it passes no edit on, so it could not be emptied.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../../deploy/guard
nameSuffix: -nodegroups
patches:
- target: {kind: ValidatingAdmissionPolicy, name: machine-pools}
  patch: |
    - {op: replace, path: /spec/matchConstraints/resourceRules/0/apiGroups, value: [example.org]}
    - {op: replace, path: /spec/matchConstraints/resourceRules/0/resources, value: [nodegroups, xnodegroups]}
- target: {kind: ValidatingAdmissionPolicy, name: machine-pool-definitions}
  patch: |
    - {op: replace, path: /spec/paramKind, value: {apiVersion: example.org/v1alpha1, kind: XNodeGroup}}
    - {op: replace, path: /spec/matchConstraints/resourceRules/0/resourceNames, value: [nodegroups.example.org, xnodegroups.example.org, ""]}
- target: {kind: ValidatingAdmissionPolicy, name: machine-pool-parents}
  patch: |
    - {op: replace, path: /spec/paramKind, value: {apiVersion: example.org/v1alpha1, kind: XNodeGroup}}
- target: {name: machine-tenant.*}
  patch: |
    {apiVersion: v1, kind: Any, metadata: {name: any}, $patch: delete}
