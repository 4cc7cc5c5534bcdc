# Stand-ins for what Unbounded reports. ExampleCloud is an imaginary provider,
# and all shapes and prices are illustrative. Unbounded's Azure provider lists
# one on-demand offering for each class, never spot, and often no price.
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineOperationCredential
metadata:
  name: west-azure
  uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b
spec:
  siteName: west
  provider: AzureVM
  auth:
    mode: WorkloadIdentity
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineOperationCredential
metadata:
  name: east-example
  uid: 1761235b-834f-4ee1-8ee0-d77734281559
spec:
  siteName: east
  provider: ExampleCloud
  auth:
    mode: WorkloadIdentity
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: d8-westus3-1
  uid: da136a68-b788-4d2c-a99a-8c6302dea81b
  generation: 1
  labels: {tier: general}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: d8-westus3-1}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 3622f3de95ba8c433f80680223b752f7fa6d116d9ab079f59fe32d3c7d949210
  credential: {name: west-azure, uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b}
  offerings:
  - name: standard_d8s_v5-westus3-1-on-demand
    instanceType: Standard_D8s_v5
    zone: westus3-1
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 30Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.384"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: d8-westus3-2
  uid: 483e8c7a-eb0b-4e3d-9d48-d364fbbce538
  generation: 1
  labels: {tier: general}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: d8-westus3-2}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: f2082fefa60f2fbe9b290aa7d706c9777b71b69ae80f73749df885a71c3a884b
  credential: {name: west-azure, uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b}
  offerings:
  - name: standard_d8s_v5-westus3-2-on-demand
    instanceType: Standard_D8s_v5
    zone: westus3-2
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 30Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.384"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
# Unpriced, so a pool with maxHourlyCost does not use it.
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: d8a-westus3-2
  uid: 2cf9cf5f-6e7a-4406-8aad-f9f943f69e3e
  generation: 1
  labels: {tier: general}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: d8a-westus3-2}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 8bebe7135eac7dfaac754d1c1019b12eb27396bd8b0bd42ba3b9599a02f8f518
  credential: {name: west-azure, uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b}
  offerings:
  - name: standard_d8as_v5-westus3-2-on-demand
    instanceType: Standard_D8as_v5
    zone: westus3-2
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 30Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: general-8
  uid: d41fe0d7-0589-4594-ab17-c719ce16d773
  generation: 1
  labels: {tier: general}
spec:
  siteRef: {name: east}
  provider: ExampleCloud
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: general-8}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: dbbc79c289c8afca5eb0590d631e0697aa7266b5142468495f8f72d690a8b1d4
  credential: {name: east-example, uid: 1761235b-834f-4ee1-8ee0-d77734281559}
  offerings:
  - name: general-8-east-a-on-demand
    instanceType: general-8
    zone: east-a
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 31Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.33"}
    validUntil: "2099-01-01T00:00:00Z"
  - name: general-8-east-b-on-demand
    instanceType: general-8
    zone: east-b
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 31Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.35"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
