# Stand-ins for what Unbounded reports. Shapes and prices are illustrative.
# The GPUs in them are too: Unbounded's Azure provider lists none, so on Azure
# start from example/azure-gpu. Without prices, the mix with least to spare is bought.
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
  labels: {tier: gpu}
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
    labels: {kubernetes.io/arch: amd64, example.org/gpu-model: a100}
    capacity: {cpu: "24", memory: 216Gi, nvidia.com/gpu: "1"}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "3.67"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: a100x2
  uid: e12541cd-9329-4f06-9797-0d792bd5a159
  generation: 1
  labels: {tier: gpu}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: a100x2}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 0c49ebe14485b647da12204c2a0be89a37af190a68e2df284a99c0ac7896f3f4
  credential: {name: west-azure, uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b}
  offerings:
  - name: standard_nc48ads_a100_v4-westus3-1-on-demand
    instanceType: Standard_NC48ads_A100_v4
    zone: westus3-1
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64, example.org/gpu-model: a100}
    capacity: {cpu: "48", memory: 432Gi, nvidia.com/gpu: "2"}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "7.50"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: a100x4
  uid: 4f1a5b37-be0d-4e7a-a32c-2496babdc635
  generation: 1
  labels: {tier: gpu}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: a100x4}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: 6ad40d52f7bea25c0ddaaec619c65a9e16b9ee638d4c1b327bd7bb75b540ed1f
  credential: {name: west-azure, uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b}
  offerings:
  - name: standard_nc96ads_a100_v4-westus3-1-on-demand
    instanceType: Standard_NC96ads_A100_v4
    zone: westus3-1
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64, example.org/gpu-model: a100}
    capacity: {cpu: "96", memory: 864Gi, nvidia.com/gpu: "4"}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "13.90"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
# Cheaper, but not the model that the pool asks for.
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata:
  name: t4x4
  uid: 181da1cd-1efb-4df8-8306-9b91db4cb958
  generation: 1
  labels: {tier: gpu}
spec:
  siteRef: {name: west}
  provider: AzureVM
  providerConfigRef: {kind: ConfigMap, namespace: unbounded-system, name: t4x4}
  configurationRef: {name: workers, version: 1}
status:
  observedGeneration: 1
  resolvedRevision: c11dffef1c7381805c07303813fb2c4c9c68ac3835f0abc0edfd09f3a6c0bbff
  credential: {name: west-azure, uid: 34d9dd15-b2e0-4c3c-92cf-e15efa050f5b}
  offerings:
  - name: standard_nc64as_t4_v3-westus3-1-on-demand
    instanceType: Standard_NC64as_T4_v3
    zone: westus3-1
    capacityType: OnDemand
    labels: {kubernetes.io/arch: amd64, example.org/gpu-model: t4}
    capacity: {cpu: "64", memory: 432Gi, nvidia.com/gpu: "4"}
    overhead: {kubeReserved: {cpu: 200m, memory: 1Gi}}
    availability: Available
    price: {currency: USD, perHour: "4.35"}
    validUntil: "2099-01-01T00:00:00Z"
  conditions:
  - {type: Ready, status: "True", reason: Resolved, message: Inputs resolved, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
