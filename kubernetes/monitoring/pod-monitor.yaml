apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: portico
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: portico
  podMetricsEndpoints:
    - port: status
      interval: 30s
      relabelings:
        - {targetLabel: job, replacement: portico}
        - {targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
        - {targetLabel: load_balancer, sourceLabels: [__meta_kubernetes_pod_label_portico_dev_load_balancer]}
        - {targetLabel: node, sourceLabels: [__meta_kubernetes_pod_node_name]}
