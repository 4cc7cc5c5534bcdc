description: Thirty operations in turn leave no object behind, and the function's memory stops growing.
cloud:
  latency: {reboot: 10s, startup: 5s}
classes:
- name: general
  offerings: [{zone: a, price: "0.38"}]
pool:
  replicas: 2
  classes: [{name: general}]
steps:
- settle: 30m
- {after: 6m, edit: {operations: [{id: run-10, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-11, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-12, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-13, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-14, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-15, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-16, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-17, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-18, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-19, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-20, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-21, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-22, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-23, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-24, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-25, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-26, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-27, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-28, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-29, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-30, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-31, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-32, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-33, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-34, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-35, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-36, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-37, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-38, kind: NodeReboot, maxConcurrent: 2}]}}
- {after: 6m, edit: {operations: [{id: run-39, kind: NodeReboot, maxConcurrent: 2}]}}
- settle: 30m
- expect: {ran: {NodeReboot: 60}, jobs: 0, operations: 0, cordoned: 0, memoryBytes: "<=1200"}
