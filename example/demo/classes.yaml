# What the simulated cloud of make demo sells, in the short form that scenarios use.
name: general
labels: {tier: general}
offerings:
- {zone: a, cpu: 4, price: "0.19"}
- {zone: b, cpu: 4, price: "0.19"}
- {zone: c, cpu: 4, price: "0.21"}
- {zone: a, cpu: 8, price: "0.38"}
- {zone: b, cpu: 8, price: "0.38"}
- {zone: c, cpu: 8, price: "0.42"}
