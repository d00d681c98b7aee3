# The agent on each node reads what kube-proxy reads. To proxy Services it writes only Events.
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
