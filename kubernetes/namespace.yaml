# HAProxy pods can read every Secret in this namespace, so keep other credentials out of it.
apiVersion: v1
kind: Namespace
metadata:
  name: portico-system
  labels:
    app.kubernetes.io/name: portico
    # Only the node agent needs this. The operator and HAProxy meet the restricted profile.
    pod-security.kubernetes.io/enforce: privileged
