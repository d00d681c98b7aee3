# Ports by name and by number. A fault costs only its own route, which never falls through to a shorter one.
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}, {name: admin, port: 81}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: outside}, spec: {type: ExternalName, externalName: outside.test}}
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
          - {pathType: Prefix, path: "/name", backend: {service: {name: a, port: {name: admin}}}}
          - {pathType: Prefix, path: "/number", backend: {service: {name: a, port: {number: 81}}}}
          - {pathType: Prefix, path: "/no-port", backend: {service: {name: a, port: {number: 82}}}}
          - {pathType: Prefix, path: "/no-service", backend: {service: {name: missing, port: {number: 80}}}}
          - {pathType: Prefix, path: "/outside", backend: {service: {name: outside, port: {number: 80}}}}
          - {pathType: ImplementationSpecific, path: "/regex(/|$)(.*)", backend: {service: {name: a, port: {name: admin}}}}
