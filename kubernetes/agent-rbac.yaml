# The agent on each node reads what kube-proxy reads, and the pools. It writes only Events and Leases.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: portico-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-agent
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [portico.dev]
    resources: [addresspools]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-agent
subjects:
  - kind: ServiceAccount
    name: portico-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-agent
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases] # to elect each address's announcer, and to report on the node
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [portico-agent]
    verbs: [get] # an agent that is only being replaced keeps its addresses
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: portico-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: portico-agent
subjects:
  - kind: ServiceAccount
    name: portico-agent
