# Cases for LabSettings.STRICT, written as in services.yaml.

masquerade-all:
  service: {}
  endpoints: {remote1: {}}
  checks:
    - {from: [local1, pod], to: cluster_ip, gets: remote1 masqueraded}

primary-node-ports:
  service: {spec: {type: NodePort}}
  endpoints: {remote1: {}}
  checks:
    - {from: client, to: node_port, gets: remote1 masqueraded}
    - {from: client, to: secondary_node_port, gets: untouched}

pod-range-from-a-flag:
  service: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
  endpoints: {remote1: {}}
  checks:
    - {from: local1, to: load_balancer, gets: remote1 kept}
    - {from: pod, to: load_balancer, gets: dropped}

external-ips-are-off-by-default:
  service: {spec: {type: LoadBalancer}, externalIps: true}
  endpoints: {local1: {}}
  checks:
    - {from: [client, pod, node], to: [external_ip, second_external_ip], gets: untouched, kubeProxyGets: local1 masqueraded}
    - {from: client, to: load_balancer, gets: local1 masqueraded}

external-ips-that-are-off-are-not-refused:
  service: {externalIps: true}
  endpoints: {}
  checks:
    - {from: pod, to: external_ip, gets: untouched, kubeProxyGets: refused}
