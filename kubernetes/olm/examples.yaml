# The kinds that only the operator writes. OLM wants an example of these too.
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata:
  name: example
spec:
  loadBalancerClass: example
  haproxy: {}
---
apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata:
  name: example
spec:
  source: {kind: Ingress, created: "2026-01-01T00:00:00Z"}
