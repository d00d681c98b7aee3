# Portico's agent on every Linux node. See docs/node-agent.md.
apiVersion: portico.dev/v1alpha1
kind: NodeAgent
metadata:
  name: cluster
spec:
  # Serves Services labelled service.kubernetes.io/service-proxy-name=portico, and leaves the rest to kube-proxy.
  mode: Alongside
  # To do all of kube-proxy's job:
  # mode: Replace
  # apiServer: https://192.0.2.1:6443
