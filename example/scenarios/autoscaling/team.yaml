description: A tenant charges a request its maxReplicas, however few machines it has.
classes:
- name: general
  offerings:
  - {zone: a, price: "0.38"}
  - {zone: b, price: "0.52"}
tenant: {classes: [{name: general}], quota: {machines: 6}}
requests:
  elastic: {autoscaling: {maxReplicas: 4, pods: {}}}
steps:
- workloadController: true
- {after: 5m, editRequests: {fixed: {replicas: 3}}}
- {after: 15m, expect: {hosts: 2, requests: {fixed: {conditions: {Granted: {reason: QuotaExceeded}}}}}}
- pods: {name: web, count: 12, cpu: 8}
- {after: 15m, expect: {hosts: 6, peakHosts: 6}}
- editRequests: {elastic: null}
- {after: 30m, expect: {hosts: 3}}
