apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-machines
spec:
  # Replace this with where you pushed the package.
  package: registry.example.org/function-machines:v0.1.0
  runtimeConfigRef:
    name: function-machines
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-machines
spec:
  deploymentTemplate:
    spec:
      # The function keeps no state, so either replica can answer any call.
      replicas: 2
      selector: {}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: function-machines
        spec:
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          affinity:
            nodeAffinity:
              # A pool cannot repair the machines that its function runs on.
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                preference:
                  matchExpressions:
                  - key: machines.fn.crossplane.io/pool
                    operator: DoesNotExist
          topologySpreadConstraints:
          - topologyKey: kubernetes.io/hostname
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                app.kubernetes.io/name: function-machines
          containers:
          - name: package-runtime
            resources:
              requests:
                cpu: 100m
                memory: 256Mi
              limits:
                memory: 768Mi
            # The kubelet's gRPC probe has no client certificate to offer.
            readinessProbe:
              tcpSocket:
                port: 9443
              periodSeconds: 5
            livenessProbe:
              tcpSocket:
                port: 9443
              periodSeconds: 20
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop: [ALL]
