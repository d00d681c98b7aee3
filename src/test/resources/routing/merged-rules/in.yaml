# Rules for one host merge, within an Ingress and between those of a namespace. The older one wins a tie.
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
  name: first
spec:
  ingressClassName: portico
  rules:
    - host: shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/a", backend: {service: {name: a, port: {number: 80}}}}
    - host: shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/b", backend: {service: {name: b, port: {number: 80}}}}
          - {pathType: Prefix, path: "/a/", backend: {service: {name: c, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: second
spec:
  ingressClassName: portico
  rules:
    - host: shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/b", backend: {service: {name: c, port: {number: 80}}}}
          - {pathType: Prefix, path: "/b/c", backend: {service: {name: c, port: {number: 80}}}}
          - {pathType: Exact, path: "/a", backend: {service: {name: c, port: {number: 80}}}}
