# What a user of the first release applied. Each Service is annotated as that release required, and the
# class pins neither the address nor the pre-shared certificate.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: named
  annotations:
    kubernetes.io/ingress.global-static-ip-name: shop-address
    ingress.gcp.kubernetes.io/pre-shared-cert: shop-certificate
spec:
  ingressClassName: external
  rules:
    - host: named.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: managed
  annotations:
    networking.gke.io/managed-certificates: managed
    networking.gke.io/v1beta1.FrontendConfig: redirect
spec:
  ingressClassName: external
  rules:
    - host: managed.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: admin, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: founder
  annotations: {portico.dev/group: shop}
spec:
  ingressClassName: external
  tls: [{secretName: tls}]
  rules:
    - host: founder.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: member
  annotations: {portico.dev/group: shop}
spec:
  ingressClassName: external
  rules:
    - host: member.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: images, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: nodes}
spec:
  ingressClassName: instance-groups
  rules:
    - host: nodes.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: legacy, port: {number: 80}}}}]}
---
apiVersion: networking.gke.io/v1
kind: ManagedCertificate
metadata: {name: managed}
spec: {domains: [managed.example.com]}
---
apiVersion: networking.gke.io/v1beta1
kind: FrontendConfig
metadata: {name: redirect}
spec: {redirectToHttps: {enabled: true, responseCodeName: FOUND}}
---
apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: admin}
spec:
  timeoutSec: 90
  securityPolicy: {name: armor}
  iap: {enabled: true, oauthclientCredentials: {secretName: oauth}}
  healthCheck: {requestPath: /alive}
---
apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: images}
spec:
  cdn: {enabled: true}
  connectionDraining: {drainingTimeoutSec: 20}
  logging: {enable: true, sampleRate: 0.5}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {cloud.google.com/neg: '{"exposed_ports": {"80": {}}}'}
spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata:
  name: admin
  annotations:
    cloud.google.com/neg: '{"ingress": true, "exposed_ports": {"80": {}}}'
    cloud.google.com/backend-config: '{"default": "admin"}'
spec: {selector: {app: admin}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata:
  name: images
  annotations:
    cloud.google.com/neg: '{"exposed_ports": {"80": {}}}'
    cloud.google.com/backend-config: '{"default": "images"}'
spec: {selector: {app: images}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: legacy}
spec: {type: NodePort, selector: {app: legacy}, ports: [{name: http, port: 80, nodePort: 30080}]}
