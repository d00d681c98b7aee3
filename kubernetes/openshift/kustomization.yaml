# Lets the node agent run on OpenShift. For another namespace, make an overlay that sets it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: portico-system
resources:
  - agent-scc.yaml
