---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: machineoperations.unbounded-cloud.io
spec:
  group: unbounded-cloud.io
  names:
    kind: MachineOperation
    listKind: MachineOperationList
    plural: machineoperations
    shortNames:
    - mop
    singular: machineoperation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.machineRef
      name: Machine
      type: string
    - jsonPath: .spec.operationKind
      name: Operation
      type: string
    - jsonPath: .status.phase
      name: Phase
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
              machineRef:
                minLength: 1
                type: string
              operationKind:
                enum:
                - NodeReboot
                - AgentUpgrade
                - AgentReset
                - HostHardReboot
                - HostSoftReboot
                - HostPowerOff
                - HostPowerOn
                - HostReplace
                - HostAllocate
                - HostRelease
                type: string
              parameters:
                additionalProperties:
                  type: string
                type: object
              ttlSecondsAfterFinished:
                format: int32
                minimum: 0
                type: integer
            required:
            - machineRef
            - operationKind
            type: object
            x-kubernetes-validations:
            - message: machineRef is immutable
              rule: oldSelf.machineRef == self.machineRef
            - message: HostAllocate and HostRelease, and no other kind, have an allocationRef
              rule: has(self.allocationRef) == (self.operationKind in ['HostAllocate',
                'HostRelease'])
            - message: the spec of HostAllocate and HostRelease is immutable
              rule: '!(has(oldSelf.allocationRef) || has(self.allocationRef)) || oldSelf
                == self'
          status:
            properties:
              allocation:
                properties:
                  image:
                    type: string
                  instanceType:
                    type: string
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
                  providerResourceID:
                    type: string
                  zone:
                    type: string
                type: object
              completedAt:
                format: date-time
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
              message:
                type: string
              phase:
                type: string
              startedAt:
                format: date-time
                type: string
              targets:
                items:
                  properties:
                    machineRef:
                      type: string
                    providerOperation:
                      properties:
                        operationID:
                          type: string
                        provider:
                          type: string
                        resumeToken:
                          type: string
                      required:
                      - operationID
                      - provider
                      type: object
                  required:
                  - machineRef
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - machineRef
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: status.allocation is immutable
          rule: '!oldSelf.?status.?allocation.hasValue() || self.?status.?allocation.hasValue()
            && oldSelf.status.allocation == self.status.allocation'
    served: true
    storage: true
    subresources:
      status: {}
