description: A class whose hosts never join gets no machine that the pool needs.
classes:
- name: bad
  offerings:
  - {zone: a, price: "0.3000"}
  - {zone: b, price: "0.3100"}
  defect: NeverJoins
- name: good
  offerings:
  - {zone: a, price: "0.4500"}
pool:
  replicas: 3
  classes:
  - {name: bad}
  - {name: good}
steps:
- at: 30m
  expect: {ready: 3}
