description: Five classes of ever dearer shapes share a bad image. One machine at a time finds that out.
classes:
- name: k1
  offerings:
  - {zone: a, price: "0.4000", cpu: 8}
  defect: NeverJoins
- name: k2
  offerings:
  - {zone: a, price: "0.8000", cpu: 16}
  defect: NeverJoins
- name: k4
  offerings:
  - {zone: a, price: "1.6000", cpu: 32}
  defect: NeverJoins
- name: k8
  offerings:
  - {zone: a, price: "3.2000", cpu: 64}
  defect: NeverJoins
- name: k12
  offerings:
  - {zone: a, price: "4.8000", cpu: 96}
  defect: NeverJoins
pool:
  replicas: 20
  classes:
  - {name: k1}
  - {name: k2}
  - {name: k4}
  - {name: k8}
  - {name: k12}
steps:
- at: 2h30m
  expect: {peakHourlyCost: <=12}
