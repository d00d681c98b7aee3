# The operator's rights for the NodeAgent.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-operator-node-agent
rules:
  - apiGroups: [portico.dev]
    resources: [nodeagents]
    verbs: [get, list, watch, patch] # patch sets the finalizer
  - apiGroups: [portico.dev]
    resources: [nodeagents/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-operator-node-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-operator-node-agent
subjects:
  - kind: ServiceAccount
    name: portico-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-operator-node-agent
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [portico-agent, portico-agent-removal]
    verbs: [create, patch, delete] # an apply names the object that it creates
  - apiGroups: [""]
    resources: [pods]
    verbs: [create] # only in a dry run, to learn why the agents' pods are refused
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: portico-operator-node-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: portico-operator-node-agent
subjects:
  - kind: ServiceAccount
    name: portico-operator
