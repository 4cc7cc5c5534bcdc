description: Without a cap, currencies take turns in class order and unpriced offerings come last. The status counts what it cannot price.
classes:
- name: unpriced
  offerings:
  - {zone: a}
- name: dollars
  offerings:
  - {zone: b, price: "0.40"}
- name: euros
  offerings:
  - {zone: c, price: "0.10", currency: EUR}
pool:
  replicas: 2
  classes: [{name: unpriced}, {name: dollars}, {name: euros}]
  placement:
    consolidation: {minSavingsPercent: 10}
steps:
- settle: 1h
- expect: {launched: 2, machines: [{class: dollars, count: 2}]}

- offerings: {class: dollars, set: {unavailable: true}}
- {after: 10m, scale: 3}
- settle: 1h
- offerings: {class: euros, set: {unavailable: true}}
- {after: 10m, scale: 4}
- settle: 1h
- expect:
    launched: 4
    machines: [{class: euros, count: 1}, {class: unpriced, count: 1}]
    status: {hourlyCost: {amount: "0.80", currency: USD, otherCurrencies: [{amount: "0.10", currency: EUR}], unpricedMachines: 1}}
