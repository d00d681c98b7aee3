# Needs the Prometheus Operator's CRDs. For another namespace, make an overlay that sets it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: portico-system
resources:
  - pod-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: portico-dashboard
    files: [portico.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1" # what Grafana's sidecar looks for
