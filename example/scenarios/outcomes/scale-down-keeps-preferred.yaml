description: Under Prioritized, a scale-down keeps the preferred class, although it is the dearer and the newer.
classes:
- name: reserved
  offerings: [{zone: a, price: "0.50", unavailable: true}]
- name: ondemand
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 3
  classes: [{name: reserved}, {name: ondemand}]
  placement: {strategy: Prioritized}
steps:
- settle: 1h
- offerings: {class: reserved, set: {unavailable: false}}
- {after: 1m, scale: 7}
- settle: 1h
- expect: {machines: [{class: reserved, count: 4}, {class: ondemand, count: 3}]}
- mark: true
- scale: 5
- {after: 30m, expect: {machines: [{class: reserved, count: 4}, {class: ondemand, count: 1}]}}
- scale: 3
- {after: 30m, expect: {machines: [{class: reserved, count: 3}], hosts: 3, launched: 0, lowestReady: 3}}
