# The operator's rights for AddressPools.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-operator-addresses
rules:
  - apiGroups: [portico.dev]
    resources: [addresspools]
    verbs: [list, watch, patch] # patch sets the finalizer
  - apiGroups: [portico.dev]
    resources: [addresspools/status]
    verbs: [patch]
  - apiGroups: [portico.dev]
    resources: [nodeagents] # who serves external IPs, and which
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services/status]
    verbs: [patch]
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs] # which no pool may cover
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-operator-addresses
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-operator-addresses
subjects:
  - kind: ServiceAccount
    name: portico-operator
