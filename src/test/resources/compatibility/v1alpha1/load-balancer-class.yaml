apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: haproxy}
spec:
  sharing: PerIngress
  allowedNamespaces: [shop, payments]
  shareHosts: true
  domains:
    - domain: pay.example.com
      namespaces: [payments]
  catchAllNamespaces: [shop]
  groups:
    - name: front
      namespaces: [shop, payments]
  implementationSpecificPaths: Literal
  defaultBackend: {namespace: shop, name: not-found, port: http}
  allowExternalName: true
  waivedProtections: [BackendConfig.*]
  haproxy:
    replicas: 3
    resources:
      requests: {cpu: 250m}
      limits: {memory: 1Gi}
      claims:
        - {name: nic, request: fast}
    imagePullSecrets: [registry]
    exposure:
      type: LoadBalancer
      httpPort: 8080
      httpsPort: 8443
      serviceAnnotations: {portico.dev/address-pool: edge}
      loadBalancerClass: portico.dev/pool
      externalTrafficPolicy: Cluster
    publishedAddresses: [192.0.2.1, edge.example.com]
    proxyProtocol: true
    trustedProxies: [198.51.100.0/24]
    defaultCertificate: {namespace: platform, name: wildcard}
    minTlsVersion: TLSv1.3
    accessLog: false
    placement:
      nodeSelector: {pool: edge}
      tolerations:
        - {key: edge, operator: Equal, value: only, effect: NoExecute, tolerationSeconds: 60}
      priorityClassName: edge
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 10
              preference:
                matchExpressions:
                  - key: pool
                    operator: In
                    values: [edge]
                matchFields:
                  - key: metadata.name
                    operator: In
                    values: [node1]
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: pool
                    operator: In
                    values: [edge]
                matchFields:
                  - key: metadata.name
                    operator: In
                    values: [node1]
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 20
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: cache}
                  matchExpressions:
                    - key: tier
                      operator: In
                      values: [edge]
                namespaceSelector:
                  matchLabels: {team: web}
                  matchExpressions:
                    - key: tier
                      operator: In
                      values: [edge]
                namespaces: [shop]
                matchLabelKeys: [version]
                mismatchLabelKeys: [tenant]
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: cache}
                matchExpressions:
                  - key: tier
                    operator: In
                    values: [edge]
              namespaceSelector:
                matchLabels: {team: web}
                matchExpressions:
                  - key: tier
                    operator: In
                    values: [edge]
              namespaces: [shop]
              matchLabelKeys: [version]
              mismatchLabelKeys: [tenant]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 20
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: cache}
                  matchExpressions:
                    - key: tier
                      operator: In
                      values: [edge]
                namespaceSelector:
                  matchLabels: {team: web}
                  matchExpressions:
                    - key: tier
                      operator: In
                      values: [edge]
                namespaces: [shop]
                matchLabelKeys: [version]
                mismatchLabelKeys: [tenant]
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: cache}
                matchExpressions:
                  - key: tier
                    operator: In
                    values: [edge]
              namespaceSelector:
                matchLabels: {team: web}
                matchExpressions:
                  - key: tier
                    operator: In
                    values: [edge]
              namespaces: [shop]
              matchLabelKeys: [version]
              mismatchLabelKeys: [tenant]
status:
  conditions:
    - {type: Ready, status: 'False', reason: Example, message: An example., observedGeneration: 3, lastTransitionTime: '2026-01-01T00:00:00Z'}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: host-ports}
spec:
  haproxy:
    exposure: {type: HostPort}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: global}
spec:
  defaultBackend: {namespace: shop, name: not-found, port: 80}
  gcp:
    project: my-project
    cluster: prod
    namespace: cloud
    scheme: GlobalExternal
    backends: InstanceGroups
    network: projects/host/global/networks/shared
    ipv6: true
    manageFirewall: false
    nodeTags: [node]
    addresses:
      - name: shop
        namespaces: [shop]
    certificates:
      - name: '*'
        namespaces: [platform]
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: regional}
spec:
  gcp:
    project: my-project
    cluster: prod
    scheme: RegionalInternal
    region: europe-west1
    subnetwork: nodes
    nodeTags: [node]
    proxyOnlyRanges: [198.51.100.0/24]
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: least}
spec:
  haproxy: {}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: least-gcp}
spec:
  gcp:
    project: my-project
    cluster: prod
    nodeTags: [node]
