apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: portico-view
rules:
- apiGroups:
  - portico.dev
  resources:
  - routetables
  verbs:
  - get
  - list
  - watch
