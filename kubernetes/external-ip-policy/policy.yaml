# The policy runs once for each pool, and every run must pass. So each pool judges the addresses that
# are its own, and lets through those that its status says are another's to judge.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: portico-external-ips
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: portico.dev/v1alpha1, kind: AddressPool}
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [services]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: has-external-ips
      expression: has(object.spec.externalIPs)
  variables:
    - name: added # so that a Service that already has one can still be edited and deleted
      expression: >-
        object.spec.externalIPs.filter(address,
          oldObject == null || !(address in oldObject.spec.?externalIPs.orValue([])))
    - name: ours
      expression: >-
        variables.added.filter(address, isIP(address) &&
          params.?status.?externalIPs.?thisPool.orValue([]).exists(range, cidr(range).containsIP(address)))
    - name: outside
      expression: >-
        variables.added.filter(address, !(address in variables.ours) && !(isIP(address) &&
          params.?status.?externalIPs.?otherPools.orValue([]).exists(range, cidr(range).containsIP(address))))
    - name: namespaces
      expression: params.spec.?allowedNamespaces.orValue([])
  validations:
    - expression: size(variables.outside) == 0
      reason: Forbidden
      messageExpression: >-
        'spec.externalIPs: ' + string(variables.outside[0]) + ' is in no AddressPool that allows external IPs.'
        + ' Use an address of a pool that has allowExternalIPs, or a Service of type LoadBalancer.'
    - expression: >-
        size(variables.ours) == 0 || size(variables.namespaces) == 0 || request.namespace in variables.namespaces
      reason: Forbidden
      messageExpression: >-
        'spec.externalIPs: ' + string(variables.ours[0]) + ' is in AddressPool ' + params.metadata.name
        + ', which does not allow namespace ' + request.namespace
        + '. Use another address, or have an administrator add the namespace to allowedNamespaces.'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: portico-external-ips
spec:
  policyName: portico-external-ips
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow # Deny would refuse every Service while there is no pool
---
# The policy above does not run while there is no pool. This one then refuses every new external IP.
# Its parameter is itself: the operator sets a condition in its status while a pool allows some.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: portico-external-ips-default-deny
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy}
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [services]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: has-external-ips
      expression: has(object.spec.externalIPs)
  variables:
    - name: added
      expression: >-
        object.spec.externalIPs.filter(address,
          oldObject == null || !(address in oldObject.spec.?externalIPs.orValue([])))
  validations:
    - expression: >-
        size(variables.added) == 0 || params.?status.?conditions.orValue([]).exists(each,
          each.type == 'portico.dev/PoolsAllowExternalIPs' && each.status == 'True')
      reason: Forbidden
      messageExpression: >-
        'spec.externalIPs: ' + string(variables.added[0]) + ' is in no AddressPool that allows external IPs.'
        + ' Use an address of a pool that has allowExternalIPs, or a Service of type LoadBalancer.'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: portico-external-ips-default-deny
spec:
  policyName: portico-external-ips-default-deny
  validationActions: [Deny]
  paramRef:
    name: portico-external-ips-default-deny
    parameterNotFoundAction: Allow # it is missing only when the policy is
