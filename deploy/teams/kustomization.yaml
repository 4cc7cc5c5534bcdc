# Optional. Lets teams ask for machines in their own namespaces. Needs Crossplane 2.3 or later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
- tenant-xrd.yaml
- request-xrd.yaml
- compositions.yaml
