# What the gcp provider needs beyond ../: a namespace for its objects, the right to write there,
# and the right to keep companion Services.
# For a class with another spec.gcp.namespace, make an overlay that sets that namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: portico-gcp
resources:
  - companions.yaml
  - namespace.yaml
  - rbac.yaml
