apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: portico
  name: portico-operator
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/name: portico
  unhealthyPodEvictionPolicy: AlwaysAllow
