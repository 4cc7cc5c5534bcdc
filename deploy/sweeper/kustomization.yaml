# Optional. Releases the hosts of deleted pools whose deletionPolicy was
# ReleaseWithoutDrain. Crossplane must run with --enable-operations.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- sweeper.yaml
