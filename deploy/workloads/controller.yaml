apiVersion: v1
kind: Namespace
metadata:
  name: function-machines-workloads
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# It must run on Nodes that outlast the pools, since a pool at zero waits for it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: workload-controller
  namespace: function-machines-workloads
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: workload-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: workload-controller}
    spec:
      serviceAccountName: workload-controller
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions: [{key: machines.fn.crossplane.io/pool, operator: DoesNotExist}]
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: controller
        # No image is published. Push the one that make workload-image builds.
        image: registry.example.org/workload-controller:v0.1.0
        env:
        - {name: GOMEMLIMIT, value: 280MiB}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
