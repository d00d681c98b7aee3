apiVersion: portico.dev/v1alpha1
kind: APIServiceMonitor
metadata: {name: full}
spec:
  names: [v1beta1.metrics.k8s.io]
  selector:
    matchLabels: {team: web}
    matchExpressions:
      - key: tier
        operator: In
        values: [edge]
  intervalSeconds: 10
  timeoutSeconds: 3
  failureThreshold: 4
  successThreshold: 5
  expiryWarningDays: 30
  clientCertificate: {namespace: platform, name: probe}
  manageAvailable: true
status:
  conditions:
    - {type: Ready, status: 'False', reason: Example, message: An example., observedGeneration: 3, lastTransitionTime: '2026-01-01T00:00:00Z'}
  monitoredCount: 2
  failingCount: 1
  failing:
    - name: v1beta1.metrics.k8s.io
      service: kube-system/metrics-server
      reason: ServiceNotFound
      message: An example.
      orphaned: ServiceDeleted
      endpointCount: 1
      endpoints:
        - {address: '198.19.0.3:443', pod: metrics-0, healthy: true, reason: Reachable, message: An example.}
      blockedNamespaceCount: 1
      blockedNamespaces: [old]
  expiringSoon: [v1.example.com]
  unmatchedNames: [v2.example.com]
  governedElsewhere: {v3.example.com: other}
---
apiVersion: portico.dev/v1alpha1
kind: APIServiceMonitor
metadata: {name: least}
