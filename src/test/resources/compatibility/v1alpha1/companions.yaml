apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata: {name: companions, namespace: default}
spec:
  source: {kind: Ingress, created: '2026-01-01T00:00:00Z'}
  backends:
    - service: web
      port: 80
      cloud: {companionService: portico-neg-web-80-0123456789abcdef}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: pinned-subnets}
spec:
  gcp:
    project: my-project
    cluster: prod
    nodeTags: [node]
    addresses: [{name: shop, namespaces: ['*'], subnetwork: services}]
    certificates: [{name: shop, namespaces: ['*'], subnetwork: unused}]
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: companions}
spec:
  loadBalancerClass: pinned-subnets
  defaultBackend:
    namespace: shop
    settings:
      service: web
      port: 80
      cloud: {companionService: portico-neg-web-80-0123456789abcdef}
  gcp:
    project: my-project
    cluster: prod
    nodeTags: [node]
    addresses: [{name: shop, namespaces: ['*'], subnetwork: services}]
    certificates: [{name: shop, namespaces: ['*'], subnetwork: unused}]
