# Without kube-proxy, the operator cannot reach the API through its Service until an agent runs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../../kubernetes
patches:
  - target: {kind: Deployment, name: portico-operator}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: PORTICO_API_SERVER, value: "https://192.0.2.1:6443"}
