# With a load balancer to itself, an Ingress's default backend catches unknown hosts too.
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: portico}
spec:
  haproxy: {}
  sharing: PerIngress
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a}, spec: {ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: fallback}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: web
spec:
  ingressClassName: portico
  defaultBackend: {service: {name: fallback, port: {number: 80}}}
  rules:
    - host: shop.test
      http:
        paths:
          - {pathType: Prefix, path: "/a", backend: {service: {name: a, port: {number: 80}}}}
