---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: machineallocations.unbounded-cloud.io
spec:
  group: unbounded-cloud.io
  names:
    kind: MachineAllocation
    listKind: MachineAllocationList
    plural: machineallocations
    shortNames:
    - malloc
    singular: machineallocation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.classRef.name
      name: Class
      type: string
    - jsonPath: .spec.lifecycle
      name: Lifecycle
      type: string
    - jsonPath: .status.conditions[?(@.type=="Allocated")].status
      name: Allocated
      type: string
    - jsonPath: .status.nodeRef.name
      name: Node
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
              classRef:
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
              consumerRef:
                properties:
                  apiGroup:
                    type: string
                  kind:
                    minLength: 1
                    type: string
                  name:
                    minLength: 1
                    type: string
                  uid:
                    minLength: 1
                    type: string
                required:
                - apiGroup
                - kind
                - name
                - uid
                type: object
              lifecycle:
                default: Active
                enum:
                - Active
                - Released
                type: string
                x-kubernetes-validations:
                - message: lifecycle cannot return to Active
                  rule: '!(oldSelf == ''Released'' && self == ''Active'')'
              nodeTemplate:
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    type: object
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
              requirements:
                items:
                  properties:
                    key:
                      minLength: 1
                      type: string
                    minValues:
                      format: int32
                      minimum: 1
                      type: integer
                    operator:
                      enum:
                      - In
                      - NotIn
                      - Exists
                      - DoesNotExist
                      - Gt
                      - Lt
                      type: string
                    values:
                      items:
                        type: string
                      type: array
                  required:
                  - key
                  - operator
                  type: object
                type: array
              resources:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  x-kubernetes-int-or-string: true
                type: object
            required:
            - classRef
            - consumerRef
            type: object
            x-kubernetes-validations:
            - message: consumerRef is immutable
              rule: oldSelf.consumerRef == self.consumerRef
            - message: classRef is immutable
              rule: oldSelf.classRef == self.classRef
            - message: resources is immutable
              rule: 'has(oldSelf.resources) ? has(self.resources) && oldSelf.resources
                == self.resources : !has(self.resources)'
            - message: requirements is immutable
              rule: 'has(oldSelf.requirements) ? has(self.requirements) && oldSelf.requirements
                == self.requirements : !has(self.requirements)'
            - message: nodeTemplate is immutable
              rule: 'has(oldSelf.nodeTemplate) ? has(self.nodeTemplate) && oldSelf.nodeTemplate
                == self.nodeTemplate : !has(self.nodeTemplate)'
          status:
            properties:
              allocatable:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  x-kubernetes-int-or-string: true
                type: object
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
              failureMessage:
                type: string
              failureReason:
                enum:
                - InsufficientCapacity
                - QuotaExceeded
                - InvalidRequest
                - AuthFailed
                - ProviderConflict
                - ProviderFailed
                type: string
              image:
                type: string
              instanceType:
                type: string
              labels:
                additionalProperties:
                  type: string
                type: object
              machineRef:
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
              nodeRef:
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
              operations:
                properties:
                  allocate:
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
                  release:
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
              ownedResources:
                items:
                  properties:
                    id:
                      minLength: 1
                      type: string
                    nativeID:
                      minLength: 1
                      type: string
                  required:
                  - id
                  - nativeID
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
              providerID:
                type: string
              providerResourceID:
                type: string
              snapshot:
                properties:
                  classGeneration:
                    format: int64
                    type: integer
                  classRevision:
                    type: string
                  classUID:
                    type: string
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
                  configurationTemplate:
                    properties:
                      kubernetes:
                        properties:
                          nodeLabels:
                            additionalProperties:
                              type: string
                            type: object
                          version:
                            type: string
                        type: object
                    required:
                    - kubernetes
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
                  hostImage:
                    type: string
                  hostProviderID:
                    minLength: 1
                    type: string
                  offering:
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
                  provider:
                    type: string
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
                  siteName:
                    type: string
                  siteUID:
                    type: string
                required:
                - classGeneration
                - classRevision
                - classUID
                - configuration
                - configurationTemplate
                - credential
                - hostImage
                - hostProviderID
                - offering
                - provider
                - providerConfig
                - siteName
                - siteUID
                type: object
                x-kubernetes-validations:
                - message: snapshot is immutable
                  rule: oldSelf == self
              zone:
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: status.snapshot cannot be removed
          rule: '!oldSelf.?status.?snapshot.hasValue() || self.?status.?snapshot.hasValue()'
        - message: status.providerID is immutable
          rule: '!oldSelf.?status.?providerID.hasValue() || self.?status.?providerID.hasValue()
            && oldSelf.status.providerID == self.status.providerID'
    served: true
    storage: true
    subresources:
      status: {}
