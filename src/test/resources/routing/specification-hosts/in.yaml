# The wildcard table of the Ingress documentation.
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: wildcard}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: exact}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: web
spec:
  ingressClassName: portico
  rules:
    - host: "*.foo.com"
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: wildcard, port: {number: 80}}}}
    - host: exact.foo.com
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: exact, port: {number: 80}}}}
