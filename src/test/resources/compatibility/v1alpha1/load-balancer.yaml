apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: haproxy}
spec:
  loadBalancerClass: haproxy
  group: shop/front
  shareHosts: true
  allowExternalName: true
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
  addresses: [192.0.2.1]
  httpPort: 8080
  httpsPort: 8443
  servedRevision: 5000000000
  pendingKeyPairs: [shop/new]
  refusedKeyPairs: {shop/old: An example.}
  conditions:
    - {type: Ready, status: 'False', reason: Example, message: An example., observedGeneration: 3, lastTransitionTime: '2026-01-01T00:00:00Z'}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: global}
spec:
  loadBalancerClass: global
  dedicatedTo: shop/web
  defaultBackend:
    namespace: shop
    backend: {service: web, port: 80, portName: http, protocol: H2, externalName: web.example.com}
    settings:
      service: web
      port: 80
      traffic:
        timeoutSeconds: 45
        drainingSeconds: 20
        affinity: {type: Cookie, cookieTtlSeconds: 600}
        requestHeaders:
          - {name: X-Client, value: '{client_ip_address}'}
        responseHeaders:
          - {name: X-Frame-Options, value: DENY}
      healthCheck:
        source: BackendConfig
        request: {type: HTTP2, port: 8443, path: /healthz, host: web.example.com, grpcService: shop.Cart}
        intervalSeconds: 10
        timeoutSeconds: 4
        healthyThreshold: 2
        unhealthyThreshold: 3
        probe:
          request: {type: HTTP2, port: 8443, path: /healthz, host: web.example.com, grpcService: shop.Cart}
          periodSeconds: 5
          timeoutSeconds: 2
        passedOver: An example.
      cloud:
        nodePort: 30080
        networkEndpointGroups: ['https://www.googleapis.com/compute/v1/projects/my-project/zones/z/networkEndpointGroups/web']
        targetPorts: [8443]
        cdn:
          cacheMode: CACHE_ALL_STATIC
          cacheKey:
            includeHost: true
            includeProtocol: true
            includeQueryString: true
            includedParameters: [page]
            excludedParameters: [utm]
          clientTtlSeconds: 60
          defaultTtlSeconds: 120
          maxTtlSeconds: 180
          negativeCaching: true
          negativeCachingPolicy:
            - {code: 404, ttlSeconds: 30}
          serveWhileStaleSeconds: 90
          signedUrlCacheMaxAgeSeconds: 15
          bypassHeaders: [X-Fresh]
        iap: {secretName: oauth, clientId: client.example, copyName: iap-0123}
        securityPolicy: armor
        logging: {enabled: true, sampleRate: 0.5}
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
status:
  cloud:
    annotations: {ingress.kubernetes.io/url-map: portico-um-web}
    problems:
      - {reason: CloudFailure, condition: Accepted, severity: Error, message: An example.}
    tables:
      - table: shop/web
        unserved: true
        problems:
          - {reason: CloudFailure, condition: Accepted, severity: Error, message: An example.}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: regional}
spec:
  loadBalancerClass: regional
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
kind: LoadBalancer
metadata: {name: node-ports}
spec:
  loadBalancerClass: node-ports
  haproxy:
    exposure: {type: NodePort}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: least}
spec:
  loadBalancerClass: least
  haproxy: {}
