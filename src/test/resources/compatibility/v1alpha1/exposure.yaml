apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: dual-stack}
spec:
  haproxy:
    exposure: {ipFamilyPolicy: RequireDualStack, shutdownDelaySeconds: 90, drainTimeoutSeconds: 600}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: dual-stack}
spec:
  loadBalancerClass: dual-stack
  haproxy:
    exposure: {ipFamilyPolicy: RequireDualStack, shutdownDelaySeconds: 90, drainTimeoutSeconds: 600}
