apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: buildfarms.example.org
spec:
  compositeTypeRef:
    apiVersion: example.org/v1alpha1
    kind: BuildFarm
  mode: Pipeline
  pipeline:
  - step: machines
    functionRef:
      name: function-machines
    input:
      apiVersion: machines.fn.crossplane.io/v1beta1
      kind: Input
      specPath: spec.workers
      statusPath: status.workers
      defaults:
        classes:
        - matchLabels:
            tier: general
        template:
          resources:
            cpu: "2"
            memory: 8Gi
          node:
            taints:
            - key: example.org/builds
              effect: NoSchedule
      limits:
        maxReplicas: 20
        maxHourlyCost:
          amount: "10.00"
          currency: USD
