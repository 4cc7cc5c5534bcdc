apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: function-machines:teams:view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [machines.fn.crossplane.io]
  resources: [machinerequests, machinerequests/status, machinerequests/scale]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: function-machines:teams:edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [machines.fn.crossplane.io]
  resources: [machinerequests]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [machines.fn.crossplane.io]
  resources: [machinerequests/scale]
  verbs: [update, patch]
