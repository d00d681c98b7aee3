apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: library
  annotations:
    kubernetes.io/ingress.class: gce
    kubernetes.io/ingress.global-static-ip-name: library
    networking.gke.io/managed-certificates: library
    networking.gke.io/v1beta1.FrontendConfig: library
spec:
  rules:
    - host: books.${DOMAIN}.com
      http:
        paths:
          - path: /*
            pathType: ImplementationSpecific
            backend: {service: {name: books, port: {number: 80}}}
---
apiVersion: networking.gke.io/v1beta1
kind: FrontendConfig
metadata: {name: library}
spec:
  redirectToHttps: {enabled: true}
---
apiVersion: networking.gke.io/v1
kind: ManagedCertificate
metadata: {name: library}
spec:
  domains: ["books.${DOMAIN}.com"]
---
apiVersion: cloud.google.com/v1beta1
kind: BackendConfig
metadata: {name: books}
spec:
  timeoutSec: 20
  cdn: {enabled: true}
  healthCheck: {requestPath: /alive, port: 8080}
status: {}
---
apiVersion: v1
kind: Service
metadata:
  name: books
  annotations:
    cloud.google.com/neg: '{"ingress": true}'
    cloud.google.com/backend-config: '{"default": "books"}'
spec:
  selector: {app: books}
  ports: [{port: 80, targetPort: 8080}]
