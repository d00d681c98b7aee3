apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata: {name: full, namespace: default}
spec:
  source: {kind: Ingress, created: '2026-01-01T00:00:00Z'}
  placement: {loadBalancer: global, loadBalancerClass: global, group: shop/front, dedicatedTo: shop/web}
  routes:
    - host: shop.example.com
      match: Prefix
      path: /cart
      backend: {service: web, port: 80, portName: http, protocol: H2, externalName: web.example.com}
    - {host: '*', match: Fallback, path: /, unavailable: ServiceNotFound}
  certificates:
    - secretName: tls
      hosts: [shop.example.com]
      missing: true
  options:
    plainHttp: Redirect
    sourceRanges: [192.0.2.0/24]
    responseTimeoutMillis: 90000
    tunnelTimeoutMillis: 7200000
    rewritePrefix: /v2
    redirectCode: 301
  backends:
    - service: web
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
  frontEnd:
    sslPolicy: modern
    globalAddress: shop
    regionalAddress: inner
    preSharedCertificates: [bought]
    managedCertificates:
      - name: shop
        domains: [shop.example.com]
status:
  claims:
    - loadBalancer: global
      hosts: [shop.example.com]
  problems:
    - {reason: CloudFailure, condition: Accepted, severity: Error, message: An example.}
  conditions:
    - {type: Ready, status: 'False', reason: Example, message: An example., observedGeneration: 3, lastTransitionTime: '2026-01-01T00:00:00Z'}
---
apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata: {name: least, namespace: default}
spec:
  source: {kind: Ingress, created: '2026-01-01T00:00:00Z'}
