apiVersion: portico.dev/v1alpha1
kind: AddressPool
metadata: {name: sharing}
spec:
  addresses: [192.0.2.8]
  allowSharingAcrossNamespaces: true
status:
  addresses: [192.0.2.8]
  portHolders:
    - {address: 192.0.2.8, service: shop/dns, ports: [53/TCP, 53/UDP]}
