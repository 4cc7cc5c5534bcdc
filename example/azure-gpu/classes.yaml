# A stand-in for what Unbounded's Azure provider reports. The price is illustrative.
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
kind: MachineClass
metadata:
  name: a100x1
  uid: fb64a9be-a0e4-48ad-a342-d3b1ae2f26ca
  generation: 1
  labels: {gpu-model: a100}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: a100x1}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 55db96626798d68894939f66e49523f28b68f73612f04d127e424da1d224213c
  credential: {name: west-azure, uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b}
  offerings:
  - name: standard_nc24ads_a100_v4-westus3-1-on-demand
    instanceType: Standard_NC24ads_A100_v4
    zone: westus3-1
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64}
    capacity: {cpu: "24", memory: 216Gi, ephemeral-storage: 128Gi, pods: "110"}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "3.67"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
