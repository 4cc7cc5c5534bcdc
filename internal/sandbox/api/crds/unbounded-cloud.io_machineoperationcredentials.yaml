---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: machineoperationcredentials.unbounded-cloud.io
spec:
  group: unbounded-cloud.io
  names:
    kind: MachineOperationCredential
    listKind: MachineOperationCredentialList
    plural: machineoperationcredentials
    shortNames:
    - mocred
    singular: machineoperationcredential
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.siteName
      name: Site
      type: string
    - jsonPath: .spec.provider
      name: Provider
      type: string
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
              auth:
                properties:
                  mode:
                    enum:
                    - WorkloadIdentity
                    - ExternalPlugin
                    type: string
                  secretRef:
                    properties:
                      name:
                        minLength: 1
                        type: string
                      namespace:
                        minLength: 1
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                required:
                - mode
                type: object
              provider:
                minLength: 1
                type: string
              siteName:
                minLength: 1
                type: string
            required:
            - auth
            - provider
            - siteName
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
