# A pinned domain that nobody serves yet goes to no other namespace's wildcard or catch-all.
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: portico}
spec:
  haproxy: {}
  domains:
    - {domain: team.test, namespaces: [team]}
    - {domain: pay.team.test, namespaces: [payments]}
    - {domain: shop.team.test, namespaces: [shop]}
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
    - http:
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
    - host: "*.team.test"
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: b, port: {number: 80}}}}
