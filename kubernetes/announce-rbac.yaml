# Agents elect each address's announcer through Leases, and the operator shows the result.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-agent-announce
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [portico-agent]
    verbs: [get] # an agent that is only being replaced keeps its addresses
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: portico-agent-announce
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: portico-agent-announce
subjects:
  - kind: ServiceAccount
    name: portico-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-operator-announce
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: portico-operator-announce
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: portico-operator-announce
subjects:
  - kind: ServiceAccount
    name: portico-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-operator-announce
rules:
  - apiGroups: [portico.dev]
    resources: [addresspools]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-operator-announce
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-operator-announce
subjects:
  - kind: ServiceAccount
    name: portico-operator
