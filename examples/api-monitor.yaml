# Keeps conditions on every aggregated API's APIService that say what is wrong with it.
#   kubectl get apiservicemonitor all -o yaml
#   kubectl describe apiservice v1beta1.metrics.k8s.io
apiVersion: portico.dev/v1alpha1
kind: APIServiceMonitor
metadata:
  name: all
spec: {}
