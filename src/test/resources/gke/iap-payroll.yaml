apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: payroll
  annotations: {kubernetes.io/ingress.class: gce-internal}
spec:
  rules:
    - http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: payroll, port: {number: 80}}}
---
apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: payroll}
spec:
  iap: {enabled: true, oauthclientCredentials: {secretName: sign-in}}
---
apiVersion: v1
kind: Service
metadata:
  name: payroll
  annotations:
    cloud.google.com/neg: '{"ingress": true}'
    cloud.google.com/backend-config: '{"default": "payroll"}'
spec:
  selector: {app: payroll}
  ports: [{port: 80, targetPort: 8080}]
