# Addresses for LoadBalancer Services. Use free ones from the nodes' own network segment.
apiVersion: portico.dev/v1alpha1
kind: AddressPool
metadata:
  name: default
spec:
  addresses: [192.0.2.200-192.0.2.250]
  serveClassless: true # also Services without loadBalancerClass: portico.dev/pool
  announcement:
    mode: Layer2 # the node agent answers ARP and NDP
