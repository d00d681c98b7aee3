# Whoever may view a namespace may read its RouteTables. No built-in role may write them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [portico.dev]
    resources: [routetables]
    verbs: [get, list, watch]
