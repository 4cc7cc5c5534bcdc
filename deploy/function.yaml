apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-machines
spec:
  # Your overlay replaces this: see docs/install.md.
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
            # The kubelet has no client certificate, so health gets a port of its own.
            args: ["--health-address=:8081"]
            env:
            - name: GOMEMLIMIT
              value: 400MiB
            resources:
              requests:
                cpu: 100m
                memory: 128Mi
              limits:
                memory: 512Mi
            readinessProbe:
              grpc:
                port: 8081
              timeoutSeconds: 5
            livenessProbe:
              grpc:
                port: 8081
              timeoutSeconds: 5
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop: [ALL]
