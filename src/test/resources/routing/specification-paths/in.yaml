# The path table of the Ingress documentation, with a host for each set of paths.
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
  name: web
spec:
  ingressClassName: portico
  rules:
    - host: root.test
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: a, port: {number: 80}}}}
    - host: exact.test
      http:
        paths:
          - {pathType: Exact, path: "/foo", backend: {service: {name: a, port: {number: 80}}}}
    - host: exact-slash.test
      http:
        paths:
          - {pathType: Exact, path: "/foo/", backend: {service: {name: a, port: {number: 80}}}}
    - host: prefix.test
      http:
        paths:
          - {pathType: Prefix, path: "/foo", backend: {service: {name: a, port: {number: 80}}}}
    - host: prefix-slash.test
      http:
        paths:
          - {pathType: Prefix, path: "/foo/", backend: {service: {name: a, port: {number: 80}}}}
    - host: bb.test
      http:
        paths:
          - {pathType: Prefix, path: "/aaa/bb", backend: {service: {name: a, port: {number: 80}}}}
    - host: bbb.test
      http:
        paths:
          - {pathType: Prefix, path: "/aaa/bbb", backend: {service: {name: a, port: {number: 80}}}}
    - host: bbb-slash.test
      http:
        paths:
          - {pathType: Prefix, path: "/aaa/bbb/", backend: {service: {name: a, port: {number: 80}}}}
    - host: two.test
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: a, port: {number: 80}}}}
          - {pathType: Prefix, path: "/aaa", backend: {service: {name: b, port: {number: 80}}}}
    - host: three.test
      http:
        paths:
          - {pathType: Prefix, path: "/", backend: {service: {name: a, port: {number: 80}}}}
          - {pathType: Prefix, path: "/aaa", backend: {service: {name: b, port: {number: 80}}}}
          - {pathType: Prefix, path: "/aaa/bbb", backend: {service: {name: c, port: {number: 80}}}}
    - host: aaa.test
      http:
        paths:
          - {pathType: Prefix, path: "/aaa", backend: {service: {name: a, port: {number: 80}}}}
    - host: mixed.test
      http:
        paths:
          - {pathType: Prefix, path: "/foo", backend: {service: {name: a, port: {number: 80}}}}
          - {pathType: Exact, path: "/foo", backend: {service: {name: b, port: {number: 80}}}}
