apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - addresspools.portico.dev.yaml
  - apiservicemonitors.portico.dev.yaml
  - loadbalancerclasses.portico.dev.yaml
  - loadbalancers.portico.dev.yaml
  - nodeagents.portico.dev.yaml
  - routetables.portico.dev.yaml
