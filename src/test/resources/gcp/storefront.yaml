# As it would be written for GKE Ingress.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: storefront
  annotations:
    kubernetes.io/ingress.class: gce
    kubernetes.io/ingress.global-static-ip-name: iap-test
    networking.gke.io/managed-certificates: storefront
    networking.gke.io/v1beta1.FrontendConfig: storefront
spec:
  rules:
    - host: www.example.com
      http:
        paths:
          - {path: /*, pathType: ImplementationSpecific, backend: {service: {name: pages, port: {name: web}}}}
    - host: admin.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: admin, port: {number: 443}}}}
---
apiVersion: networking.gke.io/v1
kind: ManagedCertificate
metadata: {name: storefront}
spec: {domains: [www.example.com, admin.example.com]}
---
apiVersion: networking.gke.io/v1beta1
kind: FrontendConfig
metadata: {name: storefront}
spec: {redirectToHttps: {enabled: true, responseCodeName: FOUND}}
---
apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: admin}
spec:
  securityPolicy: {name: armor}
  iap: {enabled: true, oauthclientCredentials: {secretName: iap-test}}
  healthCheck: {type: HTTPS, requestPath: /alive}
---
apiVersion: v1
kind: Service
metadata:
  name: pages
  annotations: {cloud.google.com/neg: '{"ingress": true}'}
spec: {selector: {app: pages}, ports: [{name: web, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata:
  name: admin
  annotations:
    cloud.google.com/app-protocols: '{"tls": "HTTP2"}'
    cloud.google.com/backend-config: '{"default": "admin"}'
spec: {selector: {app: admin}, ports: [{name: tls, port: 443, targetPort: 8443}]}
