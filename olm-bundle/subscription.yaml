# Installs Portico through OLM, in a namespace of its own.
apiVersion: v1
kind: Namespace
metadata:
  name: portico-system
  labels:
    pod-security.kubernetes.io/enforce: privileged # only the node agent needs this
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: portico
  namespace: portico-system
spec:
  sourceType: grpc
  image: localhost/portico-catalog:dev
  displayName: Portico
  updateStrategy: # without it, OLM never sees a later release
    registryPoll: {interval: 30m}
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: portico
  namespace: portico-system
spec:
  targetNamespaces: [portico-system]
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: portico
  namespace: portico-system
spec:
  name: portico
  channel: alpha
  source: portico
  sourceNamespace: portico-system
  installPlanApproval: Automatic # Manual makes you approve each install and upgrade
