# Refuses the two deletions of a load balancer's parts that a finalizer cannot make harmless. Portico
# removes its finalizer before it deletes a part, and so can an administrator who means it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: portico-deletions
spec:
  failurePolicy: Ignore
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: portico.dev/load-balancer, operator: Exists}]
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [DELETE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [services], operations: [DELETE]}
  matchConditions:
    - name: in-use
      expression: >-
        'portico.dev/cleanup' in oldObject.metadata.?finalizers.orValue([])
  variables:
    - name: uninstalling
      expression: namespaceObject.status.phase == 'Terminating'
  validations:
    - expression: >-
        variables.uninstalling || !has(request.options.propagationPolicy)
        || request.options.propagationPolicy != 'Foreground'
      reason: Forbidden
      message: >-
        Deleting it in the foreground would stop a Portico load balancer's traffic. Delete the Ingresses
        and their LoadBalancerClass instead, or first remove its finalizer portico.dev/cleanup.
    # The finalizer of a cloud's controller, which tears its load balancer down at once.
    - expression: >-
        variables.uninstalling || request.resource.resource != 'services'
        || oldObject.metadata.finalizers.all(name, name.startsWith('portico.dev/'))
      reason: Forbidden
      message: >-
        Deleting it would give up a Portico load balancer's address in the cloud. Delete the Ingresses
        and their LoadBalancerClass instead, or first remove its finalizer portico.dev/cleanup.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: portico-deletions
spec:
  policyName: portico-deletions
  validationActions: [Deny]
