# Cases for LabSettings.NO_POD_DETECTION, written as in services.yaml. No endpoint is local to that node.

cluster-ip-without-masquerade:
  service: {}
  endpoints: {local1: {}}
  checks:
    - {from: [pod, node, client], to: cluster_ip, gets: local1 kept}

# No Service with the policy Local has remote2, which would give its address a hairpin rule.
hairpin-of-another-nodes-endpoint:
  service: {}
  endpoints: {remote2: {}}
  checks:
    - {from: remote2, to: cluster_ip, gets: dropped, kubeProxyGets: remote2 masqueraded}

pods-count-as-outside:
  service: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
  endpoints: {remote1: {}}
  checks:
    - {from: pod, to: load_balancer, gets: dropped}
    - {from: node, to: load_balancer, gets: remote1 masqueraded}

node-ports-in-a-range:
  service: {spec: {type: NodePort}, externalIps: true}
  endpoints: {remote1: {}}
  checks:
    - {from: client, to: secondary_node_port, families: IPv4, gets: remote1 masqueraded}
    - {from: client, to: node_port, families: IPv4, gets: untouched}
    - {from: client, to: node_port, families: IPv6, gets: untouched, kubeProxyGets: remote1 masqueraded}
    - {from: client, to: external_ip, gets: untouched, kubeProxyGets: remote1 masqueraded}
