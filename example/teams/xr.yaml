# The platform's side. crossplane render shows the MachinePools that it composes.
apiVersion: machines.fn.crossplane.io/v1alpha1
kind: MachineTenant
metadata:
  name: ml
spec:
  classes: [{matchLabels: {tier: general}}]
  quota: {machines: 6}
  enforced:
    template:
      node:
        taints: [{key: example.org/team, value: ml, effect: NoSchedule}]
