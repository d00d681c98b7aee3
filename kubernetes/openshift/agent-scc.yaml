# Bound by RBAC and not by its list of users, so that kustomize can set the namespace.
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata:
  name: portico-agent
allowHostNetwork: true
allowHostPorts: true
allowHostDirVolumePlugin: true # the xtables lock, and conntrack's sysctls
allowHostIPC: false
allowHostPID: false
allowPrivilegedContainer: false
allowPrivilegeEscalation: false
allowedCapabilities: [NET_ADMIN, NET_RAW]
readOnlyRootFilesystem: true
runAsUser: {type: RunAsAny}
seLinuxContext: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seccompProfiles: [runtime/default]
volumes: [emptyDir, hostPath, projected]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico-agent-scc
rules:
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [portico-agent]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: portico-agent-scc
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: portico-agent-scc
subjects:
  - kind: ServiceAccount
    name: portico-agent # of the binding's own namespace
