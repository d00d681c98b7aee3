# The class can waive it.
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: portico}
spec:
  haproxy: {}
  waivedProtections: [nginx.ingress.kubernetes.io/auth-*]
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: admin
  annotations:
    nginx.ingress.kubernetes.io/auth-url: "https://login.test/check"
spec:
  ingressClassName: portico
  rules:
    - host: shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/admin", backend: {service: {name: a, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: open
  annotations:
    ingress.kubernetes.io/proxy-body-size: "8m"
spec:
  ingressClassName: portico
  rules:
    - host: shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: a, port: {number: 80}}}}
