# Crossplane runs no function when a composite is deleted, and deleting an
# allocation does not release its host. So these policies refuse any deletion
# that would leave hosts running with nobody to release them.
#
# example/own-xrd/guard and example/claim/guard apply them to other XRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- pools.yaml
- definitions.yaml
- parents.yaml
- allocations.yaml
- teams.yaml
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
