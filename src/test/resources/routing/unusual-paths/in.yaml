# Characters that mean something to HAProxy are plain text in a path.
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: b}, spec: {ports: [{name: http, port: 80}]}}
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
          - {pathType: Prefix, path: "/", backend: {service: {name: a, port: {number: 80}}}}
          - {pathType: Prefix, path: "/a;b=$c,'d'", backend: {service: {name: b, port: {number: 80}}}}
          - {pathType: Exact, path: "/café", backend: {service: {name: b, port: {number: 80}}}}
          - {pathType: Prefix, path: "/~user/a%20b", backend: {service: {name: b, port: {number: 80}}}}
