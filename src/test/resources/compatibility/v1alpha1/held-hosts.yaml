apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata: {name: held-hosts, namespace: default}
spec:
  source: {kind: Ingress, created: '2026-01-01T00:00:00Z'}
  unservedHosts: [api.example.com]
  closedHosts: [admin.example.com]
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: pinned}
spec:
  loadBalancerClass: pinned
  haproxy: {replicas: 2}
  domains:
    - {domain: pay.example.com, namespaces: [payments]}
