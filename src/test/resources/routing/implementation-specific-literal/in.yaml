# GKE's meaning: exact, unless it ends in /*.
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: portico}
spec:
  haproxy: {}
  implementationSpecificPaths: Literal
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: b}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: c}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: web
spec:
  ingressClassName: portico
  rules:
    - host: shop.test
      http:
        paths:
          - {pathType: ImplementationSpecific, path: "/plain", backend: {service: {name: a, port: {number: 80}}}}
          - {pathType: ImplementationSpecific, path: "/tree/*", backend: {service: {name: b, port: {number: 80}}}}
          - {pathType: ImplementationSpecific, path: "/both", backend: {service: {name: c, port: {number: 80}}}}
          - {pathType: ImplementationSpecific, path: "/both/*", backend: {service: {name: c, port: {number: 80}}}}
    - host: star.test
      http:
        paths:
          - {pathType: ImplementationSpecific, path: "/*", backend: {service: {name: a, port: {number: 80}}}}
    - host: empty.test
      http:
        paths:
          - {pathType: ImplementationSpecific, path: "", backend: {service: {name: a, port: {number: 80}}}}
