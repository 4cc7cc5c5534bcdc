# Stand-ins for what Unbounded reports. ExampleCloud is an imaginary provider,
# and its shapes and prices are illustrative: Unbounded's Azure provider lists
# no spot offerings.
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
    price: {currency: USD, perHour: "0.38"}
    validUntil: "2099-01-01T00:00:00Z"
  - name: general-8-east-a-spot
    instanceType: general-8
    zone: east-a
    capacityType: Spot
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 31Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.11"}
    validUntil: "2099-01-01T00:00:00Z"
  - name: general-8-east-b-on-demand
    instanceType: general-8
    zone: east-b
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 31Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.38"}
    validUntil: "2099-01-01T00:00:00Z"
  - name: general-8-east-b-spot
    instanceType: general-8
    zone: east-b
    capacityType: Spot
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 31Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.16"}
    validUntil: "2099-01-01T00:00:00Z"
  - name: general-8-east-c-on-demand
    instanceType: general-8
    zone: east-c
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 31Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.41"}
    validUntil: "2099-01-01T00:00:00Z"
  - name: general-8-east-c-spot
    instanceType: general-8
    zone: east-c
    capacityType: Spot
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 31Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Unavailable
    price: {currency: USD, perHour: "0.09"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: memory-8
  uid: 0b0d909e-5e43-48c7-b088-e29a8eb597e3
  generation: 1
  labels: {tier: general}
spec:
  siteRef: {name: east}
  provider: ExampleCloud
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: memory-8}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 5184b1504ad3abc14d50aaa0727a6fee0cfcce85c4434471ac50b5de37ed3ed2
  credential: {name: east-example, uid: 1761235b-834f-4ee1-8ee0-d77734281559}
  offerings:
  - name: memory-8-east-c-on-demand
    instanceType: memory-8
    zone: east-c
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 62Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.50"}
    validUntil: "2099-01-01T00:00:00Z"
  - name: memory-8-east-c-spot
    instanceType: memory-8
    zone: east-c
    capacityType: Spot
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "8", memory: 62Gi}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "0.15"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
