# For promtool; see hack/lint.
rule_files: [rules.yaml]
tests:
  - name: a standby alone is no leader
    interval: 1m
    input_series:
      - {series: 'portico_leader{pod="a"}', values: 1x9 0x10}
      - {series: 'portico_leader{pod="b"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PorticoHasNoLeader}
      - eval_time: 16m
        alertname: PorticoHasNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Portico operator leads, so changes to Ingresses and pools wait. Traffic goes on.
              description: Read the operator pods' logs.
  - name: errors are weighed for each load balancer
    interval: 1m
    input_series:
      - {series: 'portico_haproxy_responses_total{load_balancer="bad",code="2xx"}', values: 0+90x20}
      - {series: 'portico_haproxy_responses_total{load_balancer="bad",code="5xx"}', values: 0+10x20}
      - {series: 'portico_haproxy_responses_total{load_balancer="good",code="2xx"}', values: 0+9000x20}
      - {series: 'portico_haproxy_responses_total{load_balancer="good",code="5xx"}', values: 0+10x20}
      - {series: 'portico_haproxy_responses_total{load_balancer="idle",code="5xx"}', values: 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: PorticoManyServerErrors
        exp_alerts:
          - exp_labels: {severity: warning, load_balancer: bad}
            exp_annotations:
              summary: Over 5 % of the responses of the load balancer bad are 5xx.
              description: Find the host in the access log, and run portico explain on its URL.
  - name: an address that another host answers for alerts, and one on standby does not
    interval: 1m
    input_series:
      - {series: 'portico_announce_addresses{node="a",standing="answered"}', values: 1x20}
      - {series: 'portico_announce_addresses{node="b",standing="standby"}', values: 1x20}
      - {series: 'portico_announce_addresses{node="b",standing="fault"}', values: 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: PorticoAddressNotTaken
        exp_alerts:
          - exp_labels: {severity: critical, node: a, standing: answered}
            exp_annotations:
              summary: a cannot announce an address, because of another host or a fault of its own.
              description: Run portico status, and read the agent's log.
