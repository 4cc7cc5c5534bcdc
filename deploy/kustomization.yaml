# The function and the MachinePool API. Install guard/ first, and apart from
# this, so that removing this does not remove it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
- drain.yaml
- function.yaml
- xrd.yaml
- composition.yaml
