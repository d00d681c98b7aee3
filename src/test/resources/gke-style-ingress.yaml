# Written as for GKE: the class by annotation, and a Service that asks for container-native routing.
apiVersion: apps/v1
kind: Deployment
metadata: {name: store}
spec:
  replicas: 3
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers:
        - name: store
          image: example.com/store
          readinessProbe: {httpGet: {path: /ready, port: 8080}}
---
apiVersion: v1
kind: Service
metadata:
  name: store
  annotations: {cloud.google.com/neg: '{"ingress": true}'}
spec: {selector: {app: store}, ports: [{port: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: store
  annotations: {kubernetes.io/ingress.class: gce}
spec:
  rules:
    - host: store.example.com
      http:
        paths:
          - {path: /*, pathType: ImplementationSpecific, backend: {service: {name: store, port: {number: 8080}}}}
