---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: machines.unbounded-cloud.io
spec:
  group: unbounded-cloud.io
  names:
    kind: Machine
    listKind: MachineList
    plural: machines
    singular: machine
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.allocationRef.name
      name: Allocation
      type: string
    - jsonPath: .spec.host.external.provider
      name: Provider
      type: string
    - jsonPath: .spec.fenced
      name: Fenced
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha3
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              allocationRef:
                properties:
                  name:
                    minLength: 1
                    type: string
                  uid:
                    minLength: 1
                    type: string
                required:
                - name
                - uid
                type: object
              fenced:
                type: boolean
              host:
                properties:
                  external:
                    properties:
                      machineRef:
                        properties:
                          apiGroup:
                            type: string
                          generation:
                            format: int64
                            type: integer
                          kind:
                            type: string
                          name:
                            type: string
                          uid:
                            type: string
                        required:
                        - apiGroup
                        - kind
                        - name
                        type: object
                      provider:
                        type: string
                      providerID:
                        type: string
                    required:
                    - provider
                    type: object
                  image:
                    type: string
                required:
                - external
                type: object
              kubelet:
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    type: object
                  providerID:
                    type: string
                  startupTaints:
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        timeAdded:
                          format: date-time
                          type: string
                        value:
                          type: string
                      required:
                      - effect
                      - key
                      type: object
                    type: array
                  taints:
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        timeAdded:
                          format: date-time
                          type: string
                        value:
                          type: string
                      required:
                      - effect
                      - key
                      type: object
                    type: array
                type: object
              siteName:
                type: string
            required:
            - host
            - siteName
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
