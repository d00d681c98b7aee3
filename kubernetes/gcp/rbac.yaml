apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-operator
rules:
  - apiGroups: [compute.cnrm.cloud.google.com]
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
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [secrets] # key pairs and IAP clients, which Config Connector reads only from here
    verbs: [create, patch, delete]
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
    namespace: portico-system
