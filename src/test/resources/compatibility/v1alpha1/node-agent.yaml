apiVersion: portico.dev/v1alpha1
kind: NodeAgent
metadata: {name: cluster}
spec:
  mode: Replace
  apiServer: https://192.0.2.1:6443
  externalIPs: All
  podCIDRs: [198.19.0.0/16]
  masqueradeAll: true
  nodePortAddresses: [192.0.2.0/24]
  iptables: Legacy
  resyncSeconds: 60
  removeKubeProxyRules: true
  nodeSelector: {pool: edge}
  tolerations:
    - {key: edge, operator: Equal, value: only, effect: NoExecute, tolerationSeconds: 60}
  resources:
    requests: {cpu: 250m}
    limits: {memory: 1Gi}
    claims:
      - {name: nic, request: fast}
  priorityClassName: edge
  imagePullSecrets: [registry]
status:
  mode: Replace
  apiServer: https://192.0.2.1:6443
  nodeSelector: {pool: edge}
  tolerations:
    - {key: edge, operator: Equal, value: only, effect: NoExecute, tolerationSeconds: 60}
  desiredNodes: 3
  updatedNodes: 2
  readyNodes: 1
  confirmation: 0123abcd
  conditions:
    - {type: Ready, status: 'False', reason: Example, message: An example., observedGeneration: 3, lastTransitionTime: '2026-01-01T00:00:00Z'}
---
apiVersion: portico.dev/v1alpha1
kind: NodeAgent
metadata: {name: cluster}
spec: {}
