# The operator reads across the cluster, but creates workloads and Secrets only in its own namespace.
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
  # Portico's own kinds
  - apiGroups: [portico.dev]
    resources: [apiservicemonitors, loadbalancerclasses]
    verbs: [list, watch]
  - apiGroups: [portico.dev]
    resources: [addresspools]
    verbs: [list, watch, patch] # patch sets the finalizer
  - apiGroups: [portico.dev]
    resources: [nodeagents]
    verbs: [get, list, watch, patch] # patch sets the finalizer
  - apiGroups: [portico.dev]
    resources: [routetables]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [portico.dev]
    resources: [loadbalancers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [portico.dev]
    resources:
      - addresspools/status
      - apiservicemonitors/status
      - loadbalancerclasses/status
      - loadbalancers/status
      - nodeagents/status
      - routetables/status
    verbs: [patch]

  # Shared by the jobs
  - apiGroups: [""]
    resources: [nodes, pods, services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]

  # Ingresses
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
    resources: [secrets] # key pairs, passwords and IAP clients
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps] # ingress-nginx's settings and lists of headers
    verbs: [list, watch]

  # GKE's manifests and Google Cloud
  - apiGroups: [cloud.google.com]
    resources: [backendconfigs]
    verbs: [list, watch]
  - apiGroups: [networking.gke.io]
    resources: [frontendconfigs, managedcertificates, servicenetworkendpointgroups]
    verbs: [list, watch]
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

  # Address pools
  - apiGroups: [""]
    resources: [services/status]
    verbs: [patch]
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs] # which no pool may cover
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io] # the optional policy in external-ip-policy/
    resources: [validatingadmissionpolicies]
    resourceNames: [portico-external-ips-default-deny]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies/status]
    resourceNames: [portico-external-ips-default-deny]
    verbs: [patch]

  # Aggregated APIs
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
  # HAProxy load balancers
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
    verbs: [get, patch] # patch sends a pod with host ports to its predecessor's node
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [portico-haproxy-reports]
    verbs: [list, watch, patch, delete]

  # Node agents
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
  - apiGroups: [coordination.k8s.io]
    resources: [leases] # who announces which address
    verbs: [get, list, watch, delete]

  # Leader election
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
