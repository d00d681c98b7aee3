# One HAProxy load balancer, shared by every Ingress of the class `portico`.
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata:
  name: default
spec:
  haproxy: {} # two replicas behind a Service of type LoadBalancer, on ports 80 and 443
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: portico
spec:
  controller: portico.dev/ingress
  parameters:
    apiGroup: portico.dev
    kind: LoadBalancerClass
    name: default
