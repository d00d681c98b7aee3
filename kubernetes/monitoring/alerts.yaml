apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: portico
spec:
  groups:
    - name: portico
      rules:
        - alert: PorticoHasNoLeader
          expr: absent(portico_leader == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "No Portico operator leads, so changes to Ingresses and pools wait. Traffic goes on."
            description: "Read the operator pods' logs."
        - alert: PorticoPodDown
          expr: up{job="portico"} == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "The {{ $labels.component }} pod {{ $labels.pod }} does not answer."
            description: "Describe the pod, and read its log."
        - alert: PorticoCutOffFromTheAPI
          expr: portico_api_outage == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} cannot reach the API server, and serves its last state."
            description: "Check the API server, and the network from the pod's node."
        - alert: PorticoWatchDenied
          expr: portico_cache_forbidden == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.pod }} may not watch {{ $labels.resource }}."
            description: "Install Portico's roles again."
        - alert: PorticoResourcesNotReady
          expr: max by (kind) (portico_resources{ready="false"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} of the kind {{ $labels.kind }} are not ready."
            description: "Run portico status."
        - alert: PorticoManyServerErrors
          expr: |
            sum by (load_balancer) (rate(portico_haproxy_responses_total{code="5xx"}[5m]))
            > 0.05 * sum by (load_balancer) (rate(portico_haproxy_responses_total[5m]))
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Over 5 % of the responses of the load balancer {{ $labels.load_balancer }} are 5xx."
            description: "Find the host in the access log, and run portico explain on its URL."
        - alert: PorticoConnectionsNearTheLimit
          expr: portico_haproxy_open_connections > 0.8 * portico_haproxy_max_connections
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} holds over 80 % of the connections that it can."
            description: "Give the LoadBalancerClass more replicas or memory."
        - alert: PorticoReloadsRejected
          expr: increase(portico_haproxy_rejected_reloads_total[10m]) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "HAProxy in {{ $labels.pod }} rejects its new configuration."
            description: "Read the LoadBalancer's conditions."
        - alert: PorticoRulesNotWritten
          expr: increase(portico_agent_restore_failures_total{cause="error"}[5m]) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "The agent on {{ $labels.node }} keeps failing to write rules."
            description: "Read the agent's log."
        - alert: PorticoServicesRefused
          expr: portico_agent_refused_services > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The kernel of {{ $labels.node }} refuses the rules of {{ $value }} Services."
            description: "Read the Services' Events."
        - alert: PorticoRulesKeepBeingChanged
          expr: increase(portico_agent_repairs_total[30m]) > 5
          labels: {severity: warning}
          annotations:
            summary: "Another program on {{ $labels.node }} keeps changing Portico's rules."
            description: "Look for a firewall service on the node."
        - alert: PorticoPoolExhausted
          expr: max by (pool, family) (portico_pool_addresses{state="free"}) == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "The pool {{ $labels.pool }} has no free {{ $labels.family }} address."
            description: "Add addresses to it."
        - alert: PorticoAddressContested
          expr: increase(portico_announce_conflicts_total[5m]) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "Another host claims an address that {{ $labels.node }} announces."
            description: "The agent's log has its MAC address."
        - alert: PorticoAddressNotTaken
          expr: portico_announce_addresses{standing="answered"} > 0 or portico_announce_addresses{standing="fault"} > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.node }} cannot announce an address, because of another host or a fault of its own."
            description: "Run portico status, and read the agent's log."
        - alert: PorticoAPIUnreachable
          expr: max by (apiservice) (portico_apiservice_reachable) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The aggregated API {{ $labels.apiservice }} is failing."
            description: "Run portico explain apiservice/{{ $labels.apiservice }}."
        - alert: PorticoAPICertificateExpiring
          expr: min by (apiservice) (portico_apiservice_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "The certificate of {{ $labels.apiservice }} expires within a week."
            description: "Renew it."
