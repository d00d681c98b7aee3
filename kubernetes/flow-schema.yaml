# Takes Portico's Leases out of the priority level that all workloads share, where a busy API server
# turns requests away for longer than a Lease lasts.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: portico-leases
spec:
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 250 # after Kubernetes's own elections, and before its other schemas
  distinguisherMethod:
    type: ByUser # all agents share one queue, and so cannot crowd out those elections
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: portico-operator, namespace: portico-system}
        - kind: ServiceAccount
          serviceAccount: {name: portico-agent, namespace: portico-system}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, list, watch, create, patch, delete]
          namespaces: ["*"]
