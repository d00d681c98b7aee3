apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata: {name: host-claims, namespace: default}
spec:
  source: {kind: Ingress, created: '2026-01-01T00:00:00Z'}
  claims:
    - {loadBalancer: default, host: shop.example.com, since: '2026-01-02T00:00:00Z'}
