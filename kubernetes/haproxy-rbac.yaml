# These pods face the internet. They read no Secret outside this namespace, and write one ConfigMap.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: portico-haproxy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-haproxy
rules:
  - apiGroups: [portico.dev]
    resources: [routetables]
    verbs: [list, watch]
  - apiGroups: [portico.dev]
    resources: [loadbalancers]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-haproxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-haproxy
subjects:
  - kind: ServiceAccount
    name: portico-haproxy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-haproxy
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [portico-haproxy-reports]
    verbs: [create, patch] # server-side apply creates by name
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: portico-haproxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: portico-haproxy
subjects:
  - kind: ServiceAccount
    name: portico-haproxy
