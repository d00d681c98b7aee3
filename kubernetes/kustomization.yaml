apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: portico-system
resources:
  - ../crds
  - namespace.yaml
  - operator-rbac.yaml
  - haproxy-rbac.yaml
  - agent-rbac.yaml
  - tenant-rbac.yaml
  - deletion-policy.yaml
  - flow-schema.yaml
  - operator.yaml
configurations:
  - kustomize-config.yaml
images:
  - name: localhost/portico
    newTag: dev
# The HAProxy pods run the operator's own image.
replacements:
  - source:
      kind: Deployment
      name: portico-operator
      fieldPath: spec.template.spec.containers.[name=operator].image
    targets:
      - select:
          kind: Deployment
          name: portico-operator
        fieldPaths:
          - spec.template.spec.containers.[name=operator].env.[name=RELATED_IMAGE_PORTICO].value
