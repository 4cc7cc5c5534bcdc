# Optional. The workload controller, which lets pools follow pods, give up their
# emptiest machines first, and heed a pod's do-not-disrupt.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- crd.yaml
- controller.yaml
- rbac.yaml
