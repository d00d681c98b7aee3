# An installation of ingress-nginx, and the Ingresses of two teams.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: old-nginx}
spec: {controller: k8s.io/old-nginx}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: old-nginx}
spec:
  replicas: 3
  selector:
    matchLabels: {app: nginx}
  template:
    metadata:
      labels: {app: nginx}
    spec:
      nodeSelector: {role: edge}
      tolerations:
        - {key: edge, operator: Exists}
      containers:
        - name: controller
          image: registry.example/edge:1
          args:
            - /nginx-ingress-controller
            - --controller-class=k8s.io/old-nginx
            - --ingress-class=old-nginx
            - --configmap=$(POD_NAMESPACE)/settings
            - --tcp-services-configmap
            - $(POD_NAMESPACE)/tcp
            - --election-id=leader
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: web, containerPort: 80}
            - {name: https, containerPort: 443}
---
apiVersion: v1
kind: Service
metadata:
  name: controller
  namespace: old-nginx
  annotations:
    networking.gke.io/load-balancer-type: Internal
    external-dns.alpha.kubernetes.io/hostname: edge.old.test
    meta.helm.sh/release-name: edge
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/cloud
  externalTrafficPolicy: Local
  ipFamilyPolicy: SingleStack
  selector: {app: nginx}
  ports:
    - {name: http, port: 80, targetPort: web}
    - {name: https, port: 443, targetPort: https}
    - {name: db, port: 5432, targetPort: 5432}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: old-nginx}
data:
  use-forwarded-headers: "true"
  proxy-real-ip-cidr: 198.51.100.0/24
  ssl-protocols: TLSv1.3
  disable-access-log: "true"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tcp, namespace: old-nginx}
data:
  "5432": old-shop/web:db
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: old-shop}
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 80}
    - {name: db, port: 15432, targetPort: postgres}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: old-blog}
spec: {type: ExternalName, externalName: blog.example.com}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: plain, namespace: old-shop}
spec:
  ingressClassName: old-nginx
  tls:
    - {hosts: [shop.old.test], secretName: tls}
  rules:
    - host: shop.old.test
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: firewalled
  namespace: old-shop
  annotations:
    nginx.ingress.kubernetes.io/enable-modsecurity: "true"
spec:
  ingressClassName: old-nginx
  rules:
    - host: pay.old.test
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: slow
  namespace: old-blog
  annotations:
    nginx.ingress.kubernetes.io/limit-rate: "100"
spec:
  ingressClassName: old-nginx
  rules:
    - host: shop.old.test
      http:
        paths:
          - {path: /blog, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: other, namespace: old-blog}
spec:
  ingressClassName: traefik
  defaultBackend:
    service: {name: web, port: {number: 80}}
