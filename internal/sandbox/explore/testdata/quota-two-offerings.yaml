description: Two offerings meet one quota half a minute apart. Neither takes the other's failure for room in it.
seed: 33999
crossplane:
  maxIdle: 10m
cloud:
  offeringTTL: 3h
classes:
- name: one
  labels:
    generation: "5"
    tier: general
  site: east
  offerings:
  - {zone: a, cpu: 4, price: "0.20", currency: USD}
  - {zone: a, spot: true, cpu: 4, price: "0.06", currency: USD}
pool:
  capacity: {cpu: "24"}
  classes: [{name: one}, {query: generation >= 5}]
  placement: {spot: {fallback: true, percent: 50}, spread: [{topologyKey: topology.kubernetes.io/zone}]}
steps:
- {drainer: true}
- {after: 5m}
- {lag: {Job: 9s, MachineOperationCredential: 5s, MachinePool: 5s}}
- {after: 5s, deleteClass: one}
- {after: 1s, edit: {template: {node: {taints: [{effect: NoSchedule, key: dedicated, value: x}]}}}}
- {after: 3s, edit: {operations: [{id: op1, kind: AgentUpgrade, parameters: {downloadURL: 'https://example.org/agent.tar.gz'}, timeout: 1m}]}}
- {delete: {any: 1, object: Machine}}
- {after: 3s, edit: {placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}}}
- {after: 4s, class: {name: one, quota: 0}}
- {after: 2m47s}
- {after: 22s, edit: {capacity: {cpu: "33"}, replicas: null}}
- {after: 51s, edit: {capacity: {cpu: "38"}, replicas: null}}
- {after: 24s, edit: {capacity: {cpu: "40"}, replicas: null}}
- {after: 22s, edit: {capacity: {cpu: "27"}, replicas: null}}
- {after: 15m}
- {heal: true}
- {drainer: true}
- {priceNoise: {percent: 0}}
- {class: {defect: null, fail: null, name: one, quota: null, state: null}}
- {credentials: {site: east, count: 1}}
- {offerings: {set: {evictAfter: null, fail: null, stock: null, unavailable: null}}}
- {editInput: {defaults: null}}
- {edit: {disruption: {maxAge: null}}}
- {settle: 12h}
