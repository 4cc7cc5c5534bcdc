description: The quota of one instance family is spent, and the others of the class sell. The pool buys the next cheapest.
classes:
- name: general
  offerings:
  - {instanceType: m5.2xlarge, zone: a, price: "0.38", fail: QuotaExceeded}
  - {instanceType: m5.2xlarge, zone: b, price: "0.38", fail: QuotaExceeded}
  - {instanceType: m5.2xlarge, zone: c, price: "0.38", fail: QuotaExceeded}
  - {instanceType: m5.4xlarge, cpu: 16, zone: a, price: "0.76", fail: QuotaExceeded}
  - {instanceType: m5.4xlarge, cpu: 16, zone: b, price: "0.76", fail: QuotaExceeded}
  - {instanceType: m5.4xlarge, cpu: 16, zone: c, price: "0.76", fail: QuotaExceeded}
  - {instanceType: r6i.2xlarge, zone: a, price: "0.80"}
  - {instanceType: r6i.2xlarge, zone: b, price: "0.80"}
  - {instanceType: r6i.2xlarge, zone: c, price: "0.80"}
  - {instanceType: x2.8xlarge, cpu: 32, zone: a, price: "4.00"}
pool: {replicas: 6, classes: [{name: general}]}
crossplane: {maxIdle: 5m}
steps:
- {at: 20m, expect: {ready: 6}}
- {at: 3h, expect: {ready: 6, hourlyCost: "4.8"}}
- scale: 9
- {after: 20m, expect: {ready: 9, hourlyCost: "7.2"}}
