---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: machineclasses.unbounded-cloud.io
spec:
  group: unbounded-cloud.io
  names:
    kind: MachineClass
    listKind: MachineClassList
    plural: machineclasses
    shortNames:
    - mcls
    singular: machineclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.siteRef.name
      name: Site
      type: string
    - jsonPath: .spec.provider
      name: Provider
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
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
              configurationRef:
                properties:
                  name:
                    minLength: 1
                    type: string
                  version:
                    format: int32
                    type: integer
                required:
                - name
                - version
                type: object
              provider:
                minLength: 1
                type: string
              providerConfigRef:
                properties:
                  apiGroup:
                    enum:
                    - ""
                    type: string
                  kind:
                    enum:
                    - ConfigMap
                    type: string
                  name:
                    minLength: 1
                    type: string
                  namespace:
                    minLength: 1
                    type: string
                required:
                - kind
                - name
                - namespace
                type: object
              siteRef:
                properties:
                  name:
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - configurationRef
            - provider
            - providerConfigRef
            - siteRef
            type: object
            x-kubernetes-validations:
            - message: provider is immutable
              rule: oldSelf.provider == self.provider
            - message: siteRef is immutable
              rule: oldSelf.siteRef == self.siteRef
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              configuration:
                properties:
                  hash:
                    type: string
                  name:
                    type: string
                  uid:
                    type: string
                  version:
                    format: int32
                    type: integer
                  versionName:
                    type: string
                required:
                - hash
                - name
                - uid
                - version
                - versionName
                type: object
              credential:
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
              observedGeneration:
                format: int64
                type: integer
              offerings:
                items:
                  properties:
                    availability:
                      enum:
                      - Available
                      - Unavailable
                      - Unknown
                      type: string
                    capacity:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                      type: object
                    capacityType:
                      enum:
                      - OnDemand
                      - Spot
                      type: string
                    instanceType:
                      type: string
                    labels:
                      additionalProperties:
                        type: string
                      type: object
                    name:
                      minLength: 1
                      type: string
                    observedAt:
                      format: date-time
                      type: string
                    overhead:
                      properties:
                        evictionThreshold:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                          type: object
                        kubeReserved:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                          type: object
                        systemReserved:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    price:
                      properties:
                        currency:
                          pattern: ^[A-Z]{3}$
                          type: string
                        observedAt:
                          format: date-time
                          type: string
                        perHour:
                          pattern: ^[0-9]+(\.[0-9]+)?$
                          type: string
                        source:
                          type: string
                      required:
                      - currency
                      - perHour
                      type: object
                    validUntil:
                      format: date-time
                      type: string
                    zone:
                      type: string
                  required:
                  - availability
                  - capacityType
                  - instanceType
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              providerConfig:
                properties:
                  hash:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  uid:
                    type: string
                required:
                - hash
                - name
                - namespace
                - uid
                type: object
              resolvedRevision:
                type: string
              site:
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
