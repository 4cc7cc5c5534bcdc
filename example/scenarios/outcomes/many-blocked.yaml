description: Of 150 machines that are to leave, 125 have a blocked drain. The other 25 are gone within half an hour.
classes:
- name: general
  offerings: [{zone: a, price: "0.40"}]
pool: {replicas: 150, classes: [{name: general}]}
steps:
- settle: 1h
- mark: true
- break: {fault: DrainBlocked}
# The free ones are at both ends, so that no order of drains reaches them all early.
- mend: {fault: DrainBlocked, first: 13}
- mend: {fault: DrainBlocked, machines: [138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148, 149]}
- scale: 0
- after: 30m
  expect: {hosts: 125, allocations: 125, released: 25, conditions: {NeedsOperator: {status: True, reason: DrainBlocked}}}
