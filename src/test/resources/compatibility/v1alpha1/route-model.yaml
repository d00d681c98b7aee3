apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata: {name: route-model, namespace: default}
spec:
  source: {kind: Ingress, created: '2026-01-01T00:00:00Z'}
  attachments:
    - {loadBalancer: edge, loadBalancerClass: edge, group: shop/front, dedicatedTo: shop/web, listeners: [admin]}
  rules:
    - matches:
        - host: shop.example.com
          pathType: Pattern
          path: /cart/(.*)
          priority: 5
          conditions:
            - method: POST
            - header: {name: x-version, value: next}
            - header: {name: x-team, pattern: 'a|b'}
            - query: {name: debug, value: 'on'}
            - query: {name: page, pattern: '\d+'}
            - cookie: {name: beta, value: always}
            - cookie: {name: region, pattern: eu-.*}
      filters:
        - sourceRanges: {allow: [192.0.2.0/24]}
        - requireHttps: {redirect: true, redirectCode: 301}
        - hsts: {maxAgeSeconds: 600, includeSubdomains: true, preload: true}
        - timeouts: {responseMillis: 90000, tunnelMillis: 7200000}
        - cors:
            allowOrigins: ['https://app.example.com']
            allowMethods: [POST]
            allowHeaders: [X-Token]
            exposeHeaders: [ETag]
            allowCredentials: true
            maxAgeSeconds: 60
        - redirect: {code: 301, scheme: https, host: new.example.com, port: 8443, path: {full: /v2/$1}, suffix: '?moved'}
        - fixedResponse: {status: 503, contentType: text/html, body: Back at noon.}
        - rewrite: {full: /v2/$1}
        - requestHeaders: {set: [{name: X-Team, value: shop}], add: [{name: X-Tag, value: a}], remove: [X-Debug]}
        - responseHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
      backends:
        - service: {service: web, port: 80, portName: http, protocol: H2, externalName: web.example.com}
          weight: 90
        - weight: 10
      origin: spec.rules[0].http.paths[0]
    - matches:
        - {host: '*', pathType: StringPrefix, path: /old}
      filters:
        - redirect: {code: 302, path: {prefix: /new}, dropQuery: true}
        - rewrite: {prefix: /new}
      unavailable: ServiceNotFound
  filters:
    - sourceRanges: {allow: [192.0.2.0/24]}
    - requireHttps: {redirect: true, redirectCode: 301}
    - hsts: {maxAgeSeconds: 600, includeSubdomains: true, preload: true}
    - timeouts: {responseMillis: 90000, tunnelMillis: 7200000}
    - cors:
        allowOrigins: ['https://app.example.com']
        allowMethods: [POST]
        allowHeaders: [X-Token]
        exposeHeaders: [ETag]
        allowCredentials: true
        maxAgeSeconds: 60
    - redirect: {code: 301, scheme: https, host: new.example.com, port: 8443, path: {full: /v2/$1}, suffix: '?moved'}
    - fixedResponse: {status: 503, contentType: text/html, body: Back at noon.}
    - rewrite: {full: /v2/$1}
    - requestHeaders: {set: [{name: X-Team, value: shop}], add: [{name: X-Tag, value: a}], remove: [X-Debug]}
    - responseHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
    - redirect: {code: 302, path: {prefix: /new}, dropQuery: true}
    - rewrite: {prefix: /new}
  streams:
    - listener: database
      host: db.example.com
      backends:
        - service: {service: db, port: 5432, portName: sql, protocol: HTTPS, externalName: db.example.org}
          weight: 3
      origin: spec.rules[1]
  backends:
    - service: web
      port: 80
      traffic:
        affinity: {type: ClientIP, hashKey: {header: x-user}}
      tls: {serverName: web.example.com, caBundle: certificates}
    - {service: web, port: 81, traffic: {affinity: {type: ClientIP, hashKey: {cookie: session}}}}
    - {service: web, port: 82, traffic: {affinity: {type: ClientIP, hashKey: {query: user}}}}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: route-model}
spec:
  loadBalancerClass: haproxy
  haproxy: {}
  listeners:
    - {name: database, port: 5432, targetPort: 15432, protocol: TLS}
  defaultBackend:
    namespace: default
    settings:
      service: web
      port: 80
      traffic:
        affinity: {type: ClientIP, hashKey: {header: x-user, cookie: session, query: user}}
      tls: {serverName: web.example.com, caBundle: certificates}
status:
  tableFormat: 2
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: defaults}
spec:
  haproxy: {}
  defaults:
    httpsRedirect: WithTLS
    hsts: {maxAgeSeconds: 31536000, includeSubdomains: true, preload: true}
