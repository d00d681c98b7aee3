# What is still unmatched goes to the class's default backend.
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: portico}
spec:
  haproxy: {}
  defaultBackend: {namespace: team, name: sorry, port: http}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: team, name: sorry}, spec: {ports: [{name: http, port: 80}]}}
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
          - {pathType: Prefix, path: "/a", backend: {service: {name: a, port: {number: 80}}}}
          - {pathType: Prefix, path: "/broken", backend: {service: {name: missing, port: {number: 80}}}}
