apiVersion: portico.dev/v1alpha1
kind: AddressPool
metadata: {name: full}
spec:
  addresses: [192.0.2.7, 192.0.2.16/28, 192.0.2.200-192.0.2.250, '2001:db8::/64']
  allowedNamespaces: [shop]
  assignment: OnRequest
  serveClassless: true
  allowExternalIPs: true
  announcement:
    mode: Layer2
    nodeSelector: {pool: edge}
    interfaces: [eth1]
status:
  addresses: [192.0.2.7]
  used: 3
  ipv4: {used: 2, free: '66'}
  ipv6: {used: 1, free: '18446744073709551615'}
  externalIPs:
    thisPool: [192.0.2.7/32]
    otherPools: [203.0.113.0/24]
  reservations:
    - {address: 192.0.2.7, service: shop/web, revision: 5000000001}
  serviceRevision: 5000000000
  conditions:
    - {type: Ready, status: 'False', reason: Example, message: An example., observedGeneration: 3, lastTransitionTime: '2026-01-01T00:00:00Z'}
---
apiVersion: portico.dev/v1alpha1
kind: AddressPool
metadata: {name: routed}
spec:
  addresses: [203.0.113.0/24]
  announcement: {mode: Routed}
---
apiVersion: portico.dev/v1alpha1
kind: AddressPool
metadata: {name: least}
spec:
  addresses: [198.51.100.0/24]
