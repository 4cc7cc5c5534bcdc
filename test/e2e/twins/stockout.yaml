description: The cheaper class is sold out, and the pool buys from the other.
classes:
- {name: twin-sold-out, offerings: [{zone: a, price: "0.30", stock: 0}]}
- {name: twin-in-stock, offerings: [{zone: a, price: "0.40"}]}
pool:
  replicas: 2
  classes: [{name: twin-sold-out}, {name: twin-in-stock}]
steps:
- settle: 30m
- expect: {failedLaunches: 2, machines: [{class: twin-in-stock, count: 2}]}
