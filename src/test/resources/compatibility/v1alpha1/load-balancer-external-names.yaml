apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: external-names}
spec: {loadBalancerClass: haproxy, haproxy: {}}
status:
  externalNameFaults: {web.example.com: ExternalNameNotResolved}
