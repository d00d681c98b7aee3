# Exact before wildcard before no host. The host is chosen before the path is looked at.
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: exact}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: wildcard}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: any}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: web
spec:
  ingressClassName: portico
  rules:
    - http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: any, port: {number: 80}}}}
          - {pathType: Prefix, path: "/a/longer/path", backend: {service: {name: any, port: {number: 80}}}}
    - host: "*.shop.test"
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: wildcard, port: {number: 80}}}}
    - host: www.shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/a", backend: {service: {name: exact, port: {number: 80}}}}
