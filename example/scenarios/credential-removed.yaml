description: One cloud's credential is removed. Its machines stay, the pool grows on the other cloud, and a condition names the cause.
classes:
- name: first
  site: west
  provider: CloudOne
  offerings:
  - {zone: west-1, price: "0.35"}
- name: second
  site: east
  provider: CloudTwo
  offerings:
  - {zone: east-1, price: "0.42"}
pool:
  replicas: 3
  classes: [{name: first}, {name: second}]
steps:
- settle: 30m
- expect: {machines: [{class: first, count: 3}]}

- mark: true
- credentials: {site: west, provider: CloudOne, count: 0}
- {after: 1m, scale: 7}
- settle: 30m
- expect:
    ready: 7
    released: 0
    failedLaunches: 0
    launches: [{class: second, count: 4}]
    conditions: {CapacityAvailable: {status: True, message: class first needs a MachineOperationCredential}}

- {note: The other credential is doubled, credentials: {site: east, provider: CloudTwo, count: 2}}
- {after: 1m, scale: 8}
- settle: 30m
- expect:
    ready: 7
    conditions: {CapacityAvailable: {status: False, reason: CredentialMissing, message: keep one}}

- mark: true
- credentials: {site: west, provider: CloudOne, count: 1}
- settle: 30m
- expect: {ready: 8, released: 0, launches: [{class: first, count: 1}]}
