# GKE makes network endpoint groups for a companion Service, which stands beside the tenant's own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico-companion-services
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: portico-companion-services
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico-companion-services
subjects:
  - kind: ServiceAccount
    name: portico-operator
    namespace: portico-system
---
# RBAC cannot limit that right to a prefix.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: portico-companion-services
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [services]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: by-the-operator-outside-its-namespace
      expression: >-
        request.userInfo.username.matches('^system:serviceaccount:[^:]+:portico-operator$') &&
        request.userInfo.username != 'system:serviceaccount:' + request.namespace + ':portico-operator'
  validations:
    - expression: >-
        (object == null ? oldObject : object).metadata.name.startsWith('portico-neg-') &&
        (object == null || object.spec.?clusterIP.orValue('') == 'None')
      reason: Forbidden
      message: Outside its own namespace, Portico's operator may write only companion Services.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: portico-companion-services
spec:
  policyName: portico-companion-services
  validationActions: [Deny]
