# A host belongs to one namespace. The loser's other hosts are served.
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: team, name: b}, spec: {ports: [{name: http, port: 80}]}}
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
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: team
  name: web
spec:
  ingressClassName: portico
  rules:
    - host: shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/login", backend: {service: {name: b, port: {number: 80}}}}
    - host: team.test
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: b, port: {number: 80}}}}
