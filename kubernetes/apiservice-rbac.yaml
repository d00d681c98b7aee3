# The operator's rights for APIServiceMonitors. It cannot create, edit or delete an APIService.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-operator-apiservices
rules:
  - apiGroups: [portico.dev]
    resources: [apiservicemonitors]
    verbs: [list, watch]
  - apiGroups: [portico.dev]
    resources: [apiservicemonitors/status]
    verbs: [patch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices/status]
    verbs: [patch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces] # which of them a failing API keeps in Terminating
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-operator-apiservices
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-operator-apiservices
subjects:
  - kind: ServiceAccount
    name: portico-operator
