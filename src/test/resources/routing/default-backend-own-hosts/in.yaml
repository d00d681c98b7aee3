# On a shared load balancer a default backend catches only its own Ingress's hosts.
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: b}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: fallback}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: first
spec:
  ingressClassName: portico
  defaultBackend: {service: {name: fallback, port: {number: 80}}}
  rules:
    - host: first.test
      http:
        paths:
          - {pathType: Prefix, path: "/a", backend: {service: {name: a, port: {number: 80}}}}
    - host: bare.test
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: second
spec:
  ingressClassName: portico
  rules:
    - host: second.test
      http:
        paths:
          - {pathType: Prefix, path: "/b", backend: {service: {name: b, port: {number: 80}}}}
