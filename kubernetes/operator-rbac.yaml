apiVersion: v1
kind: ServiceAccount
metadata:
  name: portico-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-operator
rules:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, patch] # patch sets the finalizer
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services, secrets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods] # its own HAProxy pods, and the readiness probes that cloud health checks follow
    verbs: [list, watch]
  - apiGroups: [cloud.google.com]
    resources: [backendconfigs]
    verbs: [list, watch]
  - apiGroups: [networking.gke.io]
    resources: [frontendconfigs, managedcertificates, servicenetworkendpointgroups]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
  - apiGroups: [portico.dev]
    resources: [loadbalancerclasses]
    verbs: [list, watch]
  - apiGroups: [portico.dev]
    resources: [routetables]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [portico.dev]
    resources: [loadbalancers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [portico.dev]
    resources: [loadbalancerclasses/status, routetables/status, loadbalancers/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch] # for instance groups
  - apiGroups: [compute.cnrm.cloud.google.com] # writing them takes the Role in gcp/
    resources:
      - computeaddresses
      - computebackendservices
      - computefirewalls
      - computeforwardingrules
      - computehealthchecks
      - computeinstancegroups
      - computemanagedsslcertificates
      - computesslcertificates
      - computetargethttpproxies
      - computetargethttpsproxies
      - computeurlmaps
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-operator
subjects:
  - kind: ServiceAccount
    name: portico-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-operator
rules:
  - apiGroups: [""]
    resources: [services, secrets]
    verbs: [create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [portico-haproxy-reports]
    verbs: [list, watch, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create] # RBAC cannot limit a create by name
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [portico-operator]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: portico-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: portico-operator
subjects:
  - kind: ServiceAccount
    name: portico-operator
