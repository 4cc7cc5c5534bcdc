description: A schedule raises the pool for some hours of Berlin's time, within maxReplicas, and the pool falls back after it.
crossplane: {maxIdle: 1m}
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.52"}
pool:
  classes: [{name: general}]
  autoscaling:
    minReplicas: 1
    maxReplicas: 5
    schedules:
    - {schedule: "0 3 * * MON-FRI", duration: 2h, timeZone: Europe/Berlin, minReplicas: 3}
    - {schedule: "0 3 * * MON", duration: 30m, minReplicas: 9}
steps:
- {at: 1h59m, expect: {ready: 1, launched: 1}}
- {at: 2h10m, expect: {ready: 3}}
- {at: 3h10m, expect: {ready: 5, conditions: {ScalingActive: {reason: AtMaximum}}}}
- {at: 3h50m, expect: {hosts: 3}}
- {at: 4h20m, expect: {hosts: 1, launched: 5, status: {desiredReplicas: 1}}}
