# A host stays with its holder whatever state its rules are in, and challenges hide nothing.
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: solver}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: team, name: b}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: team, name: solver}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: a-refused
spec:
  ingressClassName: portico
  rules:
    - host: "refused.w.test"
      http:
        paths:
          - {pathType: ImplementationSpecific, path: "/a[0-9]", backend: {service: {name: a, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: b-certificate
spec:
  ingressClassName: portico
  tls: [{secretName: absent, hosts: [certificate.w.test, own.s.test]}]
  rules:
    - host: "*.s.test"
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: a, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: c-solver
spec:
  ingressClassName: portico
  rules:
    - host: "shop.w.test"
      http:
        paths:
          - {pathType: Exact, path: "/.well-known/acme-challenge/token", backend: {service: {name: solver, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: team
  name: d-solver
spec:
  ingressClassName: portico
  rules:
    - host: "team.w.test"
      http:
        paths:
          - {pathType: Exact, path: "/.well-known/acme-challenge/token", backend: {service: {name: solver, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: team
  name: e-wildcard
spec:
  ingressClassName: portico
  rules:
    - host: "*.w.test"
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: b, port: {number: 80}}}}
    - http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: b, port: {number: 80}}}}
