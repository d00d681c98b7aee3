# Optional: refuses external IPs that no AddressPool allows, whichever proxy would serve them.
# Delete it before Portico's CRDs: without the AddressPool kind, it refuses every Service.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policy.yaml
