# A namespaced handle on a pool. HorizontalPodAutoscaler and KEDA address only
# namespaced objects, so they scale this.
apiVersion: example.org/v1alpha1
kind: NodeGroup
metadata:
  name: web
  namespace: default
spec:
  replicas: 2
  classes:
  - matchLabels:
      tier: general
