apiVersion: portico.dev/v1alpha1
kind: RouteTable
metadata: {name: ingress-nginx, namespace: default}
spec:
  source: {kind: Ingress, created: '2026-01-01T00:00:00Z'}
  rules:
    - matches: [{host: shop.example.com, pathType: Exact, path: /}]
      role: Standalone
      filters:
        - requireHttps: {redirect: true, onlyWithTls: true, dropSlash: true}
        - cors: {allowOrigins: ['*'], eager: true}
        - successHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
        - deniedRanges: {deny: [198.51.100.0/24]}
        - basicAuth: {secret: default/users, keyPerUser: true, realm: Staff}
        - externalAuth:
            request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
            copyHeaders: [{from: X-User, to: X-Name}]
            signIn: https://login.example.com/
            alwaysSetCookie: true
        - satisfyAny: {ranges: [192.0.2.0/24]}
        - clientCertificate: {caBundle: certificates, crl: lists, verification: Optional, depth: 2, forward: true, errorPage: 'https://example.com/', subject: CN=.*}
        - rateLimit: {scope: default/web, rates: [{requests: 5, seconds: 1, burst: 25}], connections: 3, exempt: [192.0.2.0/24], status: 429, connectionsStatus: 503}
        - bodyLimit: {bytes: 1048576}
        - steps:
            steps:
              - when: [{value: '{method}', pattern: GET, negate: true}]
                status: 405
                text: Only GET.
                contentType: text/plain
                responseHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
                successHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
        - canary: {header: X-Beta, headerPattern: 'a|b', cookie: beta, weight: 10, total: 1000, sticky: true}
        - mirror:
            request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
            body: true
        - errorPages:
            request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
            statuses: [404]
            withoutEndpoints: true
        - sessionCookie: {name: route, path: /, domain: example.com, sameSite: Lax, secure: true, maxAgeSeconds: 60, expiresSeconds: 90}
        - hash: {key: '{request_uri}'}
        - fastCgi: {index: index.php, parameters: [{name: APP_ENV, value: test}]}
  filters:
    - requireHttps: {redirect: true, onlyWithTls: true, dropSlash: true}
    - cors: {allowOrigins: ['*'], eager: true}
    - successHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
    - deniedRanges: {deny: [198.51.100.0/24]}
    - basicAuth: {secret: default/users, keyPerUser: true, realm: Staff}
    - externalAuth:
        request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
        copyHeaders: [{from: X-User, to: X-Name}]
        signIn: https://login.example.com/
        alwaysSetCookie: true
    - satisfyAny: {ranges: [192.0.2.0/24]}
    - clientCertificate: {caBundle: certificates, crl: lists, verification: Optional, depth: 2, forward: true, errorPage: 'https://example.com/', subject: CN=.*}
    - rateLimit: {scope: default/web, rates: [{requests: 5, seconds: 1, burst: 25}], connections: 3, exempt: [192.0.2.0/24], status: 429, connectionsStatus: 503}
    - bodyLimit: {bytes: 1048576}
    - steps:
        steps:
          - when: [{value: '{method}', pattern: GET, negate: true}]
            status: 405
            text: Only GET.
            contentType: text/plain
            responseHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
            successHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
    - canary: {header: X-Beta, headerPattern: 'a|b', cookie: beta, weight: 10, total: 1000, sticky: true}
    - mirror:
        request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
        body: true
    - errorPages:
        request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
        statuses: [404]
        withoutEndpoints: true
    - sessionCookie: {name: route, path: /, domain: example.com, sameSite: Lax, secure: true, maxAgeSeconds: 60, expiresSeconds: 90}
    - hash: {key: '{request_uri}'}
    - fastCgi: {index: index.php, parameters: [{name: APP_ENV, value: test}]}
  hostPolicy:
    hosts: [shop.example.com]
    patternPaths: true
    tls: true
    aliases: [{name: www.example.com, host: shop.example.com}]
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
      - requireHttps: {redirect: true, onlyWithTls: true, dropSlash: true}
      - cors: {allowOrigins: ['*'], eager: true}
      - successHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
      - deniedRanges: {deny: [198.51.100.0/24]}
      - basicAuth: {secret: default/users, keyPerUser: true, realm: Staff}
      - externalAuth:
          request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
          copyHeaders: [{from: X-User, to: X-Name}]
          signIn: https://login.example.com/
          alwaysSetCookie: true
      - satisfyAny: {ranges: [192.0.2.0/24]}
      - clientCertificate: {caBundle: certificates, crl: lists, verification: Optional, depth: 2, forward: true, errorPage: 'https://example.com/', subject: CN=.*}
      - rateLimit: {scope: default/web, rates: [{requests: 5, seconds: 1, burst: 25}], connections: 3, exempt: [192.0.2.0/24], status: 429, connectionsStatus: 503}
      - bodyLimit: {bytes: 1048576}
      - steps:
          steps:
            - when: [{value: '{method}', pattern: GET, negate: true}]
              status: 405
              text: Only GET.
              contentType: text/plain
              responseHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
              successHeaders: {set: [{name: X-Frame-Options, value: DENY}], add: [{name: Vary, value: Cookie}], remove: [Server]}
      - canary: {header: X-Beta, headerPattern: 'a|b', cookie: beta, weight: 10, total: 1000, sticky: true}
      - mirror:
          request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
          body: true
      - errorPages:
          request: {namespace: default, service: {service: side, port: 80, portName: http, protocol: HTTPS, externalName: side.example.com}, tls: true, host: side.example.com, path: /check, method: POST, headers: [{name: X-Team, value: shop}]}
          statuses: [404]
          withoutEndpoints: true
      - sessionCookie: {name: route, path: /, domain: example.com, sameSite: Lax, secure: true, maxAgeSeconds: 60, expiresSeconds: 90}
      - hash: {key: '{request_uri}'}
      - fastCgi: {index: index.php, parameters: [{name: APP_ENV, value: test}]}
  backends:
    - {service: web, port: 80, connection: {clusterIp: 192.0.2.1, serverName: web.example.com, keyPair: default/client}}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancer
metadata: {name: ingress-nginx}
spec:
  loadBalancerClass: ingress-nginx
  haproxy: {}
  ingressNginx: {sslPassthrough: true, underscoresInHeaders: true}
  defaultBackend:
    namespace: default
    settings: {service: web, port: 80, connection: {clusterIp: 192.0.2.1, serverName: web.example.com, keyPair: default/client}}
---
apiVersion: portico.dev/v1alpha1
kind: LoadBalancerClass
metadata: {name: ingress-nginx}
spec:
  haproxy: {}
  foreignIngressClasses: [nginx]
  ingressNginx:
    configMap: {namespace: ingress-nginx, name: controller}
    allowCrossNamespaceResources: true
    sslPassthrough: false
