# Two hosts on one address, over HTTP and HTTPS. HTTPS needs a certificate:
#
#   openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=cafe -keyout tls.key -out tls.crt \
#     -addext subjectAltName=DNS:coffee.example.com,DNS:tea.example.com
#   kubectl create secret tls cafe-tls --key tls.key --cert tls.crt
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: cafe
  annotations:
    portico.dev/https-redirect: "false" # "true" sends plain HTTP requests to HTTPS
spec:
  ingressClassName: portico
  tls:
    - hosts: [coffee.example.com, tea.example.com]
      secretName: cafe-tls
  rules:
    - host: coffee.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: coffee
                port:
                  name: http
    - host: tea.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: tea
                port:
                  name: http
