# Classes as Unbounded reports them, and the credential that they resolve to.
# On a cluster they come from the API server; here they stand in for it. Prices
# are illustrative, and the offerings never expire so that the example keeps
# working.
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineOperationCredential
metadata:
  name: west-azure
  uid: 55d91a35-6168-4b32-9f5e-58a0d91968b9
spec:
  siteName: west
  provider: AzureVM
  auth:
    mode: WorkloadIdentity
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: d8-westus3-1
  uid: 3622f3de-95ba-4c43-bf80-680223b752f7
  generation: 1
  labels: {tier: general, generation: "5"}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: d8-westus3-1}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: a3f097e41414d91a1d63f9ed512617991484757c8777a387751343450509cd39
  credential: {name: west-azure, uid: 55d91a35-6168-4b32-9f5e-58a0d91968b9}
  offerings:
  - name: standard_d8s_v5-westus3-1-on-demand
    instanceType: Standard_D8s_v5
    zone: westus3-1
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
    capacity: {cpu: "8", memory: 30Gi, pods: "110"}
    overhead:
      kubeReserved: {cpu: 200m, memory: 1Gi}
      evictionThreshold: {memory: 100Mi}
    availability: Available
    price: {currency: USD, perHour: "0.384"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - type: Ready
    status: "True"
    reason: Resolved
    message: Inputs resolved
    observedGeneration: 1
    lastTransitionTime: "2026-01-01T00:00:00Z"
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: d8-westus3-2
  uid: f2082fef-a60f-4fbe-9b29-0aa7d706c977
  generation: 1
  labels: {tier: general, generation: "5"}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: d8-westus3-2}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: f4a36493c9cc9a08ab0d3ee7502df9be8c3447d0ce4df156d410bc6f3f1b9d32
  credential: {name: west-azure, uid: 55d91a35-6168-4b32-9f5e-58a0d91968b9}
  offerings:
  - name: standard_d8s_v5-westus3-2-on-demand
    instanceType: Standard_D8s_v5
    zone: westus3-2
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
    capacity: {cpu: "8", memory: 30Gi, pods: "110"}
    overhead:
      kubeReserved: {cpu: 200m, memory: 1Gi}
      evictionThreshold: {memory: 100Mi}
    availability: Available
    price: {currency: USD, perHour: "0.384"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - type: Ready
    status: "True"
    reason: Resolved
    message: Inputs resolved
    observedGeneration: 1
    lastTransitionTime: "2026-01-01T00:00:00Z"
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: d8a-westus3-3
  uid: 67479669-3dd2-49a1-bf88-8f1dc5101cae
  generation: 1
  labels: {tier: general, generation: "5"}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: d8a-westus3-3}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 809b362b981cf59a8b4a332a61afad97f684be7639c5c990c59fbb9744e2db45
  credential: {name: west-azure, uid: 55d91a35-6168-4b32-9f5e-58a0d91968b9}
  offerings:
  - name: standard_d8as_v5-westus3-3-on-demand
    instanceType: Standard_D8as_v5
    zone: westus3-3
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
    capacity: {cpu: "8", memory: 30Gi, pods: "110"}
    overhead:
      kubeReserved: {cpu: 200m, memory: 1Gi}
      evictionThreshold: {memory: 100Mi}
    availability: Available
    price: {currency: USD, perHour: "0.344"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - type: Ready
    status: "True"
    reason: Resolved
    message: Inputs resolved
    observedGeneration: 1
    lastTransitionTime: "2026-01-01T00:00:00Z"
---
# Cheaper, but too small for the pool in xr.yaml.
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: d4-westus3-1
  uid: 701e922a-1626-4bbb-8720-785f4128ddab
  generation: 1
  labels: {tier: general, generation: "5"}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: d4-westus3-1}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 5c65fd5131984b022d937079c8a7167afd3f00e6896555a986fd45e980f8e6a5
  credential: {name: west-azure, uid: 55d91a35-6168-4b32-9f5e-58a0d91968b9}
  offerings:
  - name: standard_d4s_v5-westus3-1-on-demand
    instanceType: Standard_D4s_v5
    zone: westus3-1
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
    capacity: {cpu: "4", memory: 15Gi, pods: "110"}
    overhead:
      kubeReserved: {cpu: 200m, memory: 1Gi}
      evictionThreshold: {memory: 100Mi}
    availability: Available
    price: {currency: USD, perHour: "0.192"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - type: Ready
    status: "True"
    reason: Resolved
    message: Inputs resolved
    observedGeneration: 1
    lastTransitionTime: "2026-01-01T00:00:00Z"
