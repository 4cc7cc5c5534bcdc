description: Eight GPU machines in one zone, when no zone has eight. The pool keeps none, tries each zone in turn with growing pauses, and gets them once they are there.
classes:
- name: h100
  offerings:
  - {zone: a, gpu: 8, price: "30.00", stock: 5}
  - {zone: b, gpu: 8, price: "31.00", stock: 5}
  - {zone: c, gpu: 8, price: "32.00", stock: 5}
pool:
  replicas: 8
  classes: [{name: h100}]
  placement:
    colocate: [topology.kubernetes.io/zone]
    allOrNothing: {within: 10m}
steps:
- {until: {ready: 5}, within: 15m}
- expect: {conditions: {CapacityAvailable: {status: False, message: given back unless all of it is ready by}}}
- {until: {events: [{reason: GrowthGivenBack, warning: true}]}, within: 10m}
- mark: true
- {note: Another zone is tried at once, until: {launched: ">=1"}, within: 3m}
- {until: {drains: 5}, within: 3m}

- {note: The pauses have grown to four hours, after: 24h}
- mark: true
- {after: 12h, expect: {events: [{reason: GrowthGivenBack, count: "6..9"}]}}
- {until: {hosts: 0, conditions: {Ready: {status: False}, CapacityAvailable: {status: False, reason: GrowthGivenBack, message: the next attempt is at}}}, within: 4h}

- {note: Zone b has all eight, offerings: {zone: b, set: {stock: 8}}}
- retry: true
- {until: {ready: 8}, within: 45m}
- settle: 1h
- expect: {machines: [{zone: b, count: 8}], hosts: 8}

- {note: One machine is lost and cannot be replaced, offerings: {zone: b, set: {stock: 7}}}
- mark: true
- delete: {object: Allocation, first: 1}
- {after: 2h, expect: {ready: 7, lowestReady: 7, events: [{reason: GrowthGivenBack, count: 0}]}}
