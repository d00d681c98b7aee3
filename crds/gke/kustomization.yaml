# Only for clusters without GKE's own definitions, which these would overwrite.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - backendconfigs.cloud.google.com.yaml
  - frontendconfigs.networking.gke.io.yaml
  - managedcertificates.networking.gke.io.yaml
