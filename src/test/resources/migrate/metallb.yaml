apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata:
  name: old-lan
  namespace: old-nginx
  labels: {zone: lan}
spec:
  addresses: [203.0.113.9/29, 198.19.0.250 - 198.19.1.5]
  autoAssign: false
  avoidBuggyIPs: true
  serviceAllocation:
    namespaces: [old-shop]
---
apiVersion: metallb.io/v1beta1
kind: L2Advertisement
metadata: {name: lan, namespace: old-nginx}
spec:
  ipAddressPoolSelectors:
    - matchExpressions:
        - {key: zone, operator: In, values: [lan]}
  interfaces: [eth1]
  nodeSelectors:
    - matchLabels: {role: edge}
