apiVersion: portico.dev/v1alpha1
kind: NodeAgent
metadata:
  name: cluster
spec:
  mode: Replace
  apiServer: https://192.0.2.1:6443
  podCIDRs: [198.19.0.0/16] # the sandbox's Nodes have no spec.podCIDRs
