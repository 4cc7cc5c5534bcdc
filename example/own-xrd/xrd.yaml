# A platform team's own API. Its users choose a size and little else; the
# Composition's Input supplies the rest.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: buildfarms.example.org
spec:
  scope: Cluster
  group: example.org
  names:
    kind: BuildFarm
    plural: buildfarms
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    subresources:
      scale:
        specReplicasPath: .spec.workers.replicas
        statusReplicasPath: .status.workers.replicas
        labelSelectorPath: .status.workers.selector
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [workers]
            properties:
              owner:
                type: string
              # Any part of a MachinePool's spec may be offered here.
              workers:
                type: object
                required: [replicas]
                properties:
                  replicas:
                    type: integer
                    minimum: 0
                  template:
                    type: object
                    properties:
                      resources:
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
          status:
            type: object
            properties:
              # Keep all that the function writes: it reads some of it back,
              # and so does the deletion guard.
              workers:
                type: object
                x-kubernetes-preserve-unknown-fields: true
