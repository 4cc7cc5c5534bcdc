apiVersion: example.org/v1alpha1
kind: BuildFarm
metadata:
  name: compilers
spec:
  owner: toolchain-team
  workers:
    replicas: 3
    template:
      resources:
        cpu: "6"
