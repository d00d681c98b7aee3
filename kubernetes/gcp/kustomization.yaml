# What the gcp provider needs beyond ../: a namespace for its objects, and the right to write there.
# For a class with another spec.gcp.namespace, make an overlay that sets that namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: portico-gcp
resources:
  - namespace.yaml
  - rbac.yaml
