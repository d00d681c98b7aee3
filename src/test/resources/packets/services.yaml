# Each case is a Service (see TestService), its endpoints (see Place) and its checks (see Check).
# A check runs over TCP and UDP, in both families, unless it says otherwise.

cluster-ip:
  service: {}
  endpoints: {local1: {}, local2: {}, remote1: {}, remote2: {}}
  checks:
    - {from: pod, to: cluster_ip, gets: local1 local2 remote1 remote2 kept}
    - {from: [node, client], to: cluster_ip, gets: local1 local2 remote1 remote2 masqueraded}
    - {from: pod, to: cluster_ip, port: 81, over: tcp, gets: local1 local2 remote1 remote2 kept}
    - {from: pod, to: cluster_ip, port: 81, over: udp, gets: untouched}
    - {from: pod, to: cluster_ip, port: 82, gets: untouched}

ipv4-only:
  service: {spec: {type: NodePort, ipFamilies: [IPv4]}, externalIps: true}
  endpoints: {local1: {}}
  checks:
    - {from: client, to: [cluster_ip, node_port, external_ip], families: IPv4, gets: local1 masqueraded}
    - {from: client, to: [node_port, external_ip], families: IPv6, gets: untouched}

ipv6-only:
  service: {spec: {type: NodePort, ipFamilies: [IPv6]}, externalIps: true}
  endpoints: {local1: {}}
  checks:
    - {from: client, to: [cluster_ip, node_port, external_ip], families: IPv6, gets: local1 masqueraded}
    - {from: client, to: [node_port, external_ip], families: IPv4, gets: untouched}

hairpin:
  service: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
  endpoints: {local1: {}}
  checks:
    - {from: local1, to: [cluster_ip, node_port, load_balancer], gets: local1 masqueraded}
    - {from: pod, to: [cluster_ip, node_port, load_balancer], gets: local1 kept}

hairpin-on-a-plain-service:
  service: {}
  endpoints: {local1: {}}
  checks:
    - {from: local1, to: cluster_ip, gets: local1 masqueraded}
    - {from: pod, to: cluster_ip, gets: local1 kept}

host-network-endpoint:
  service: {spec: {type: NodePort}}
  endpoints: {host: {}}
  checks:
    - {from: [pod, client], to: [cluster_ip, node_port], gets: host kept}
    - {from: node, to: [cluster_ip, node_port], gets: host masqueraded}

node-port:
  service: {spec: {type: NodePort}}
  endpoints: {local1: {}, remote1: {}}
  checks:
    - {from: [client, pod, node], to: [node_port, secondary_node_port], gets: local1 remote1 masqueraded}
    - {from: client, to: node_port, port: 81, over: tcp, gets: local1 remote1 masqueraded}
    - {from: loopback, to: loopback_node_port, families: IPv4, gets: untouched, kubeProxyGets: local1 remote1 masqueraded}
    - {from: loopback, to: loopback_node_port, families: IPv6, gets: untouched}

load-balancer:
  service: {spec: {type: LoadBalancer}, externalIps: true}
  endpoints: {local1: {}, remote1: {}}
  checks:
    - {from: [client, pod, node], to: load_balancer, gets: local1 remote1 masqueraded}
    - {from: client, to: [node_port, external_ip, second_external_ip], gets: local1 remote1 masqueraded}
    - {from: client, to: load_balancer, port: 82, gets: untouched}

load-balancer-without-node-ports:
  service: {spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false}}
  endpoints: {remote1: {}}
  checks:
    - {from: client, to: load_balancer, gets: remote1 masqueraded}
    - {from: client, to: node_port, gets: untouched}

ip-mode-proxy:
  service: {spec: {type: LoadBalancer}, ipMode: Proxy}
  endpoints: {local1: {}}
  checks:
    - {from: [pod, node], to: load_balancer, gets: untouched}
    - {from: client, to: node_port, gets: local1 masqueraded}

external-ips-of-a-cluster-ip-service:
  service: {externalIps: true}
  endpoints: {local1: {}, remote1: {}}
  checks:
    - {from: [client, pod, node], to: [external_ip, second_external_ip], gets: local1 remote1 masqueraded}
    - {from: client, to: external_ip, port: 82, gets: untouched}

external-ips-of-a-cluster-ip-service-kept-local:
  service: {spec: {externalTrafficPolicy: Local}, externalIps: true}
  endpoints: {local1: {}, remote1: {}}
  checks:
    - {from: client, to: [external_ip, second_external_ip], gets: local1 kept}

sctp:
  service: {spec: {type: LoadBalancer}, externalIps: true}
  endpoints: {remote1: {}}
  checks:
    - {from: pod, to: cluster_ip, over: sctp, gets: remote1 kept}
    - {from: client, to: [node_port, load_balancer, external_ip], over: sctp, gets: remote1 masqueraded}

affinity:
  service: {spec: {type: LoadBalancer, sessionAffinity: ClientIP}}
  endpoints: {local1: {}, local2: {}, remote1: {}, remote2: {}}
  checks:
    # One target for each sender: first packets that race could each choose a backend.
    - {from: pod, to: cluster_ip, sticky: true, gets: local1 local2 remote1 remote2 kept}
    - {from: client, to: node_port, sticky: true, gets: local1 local2 remote1 remote2 masqueraded}
    - {from: stranger, to: load_balancer, sticky: true, gets: local1 local2 remote1 remote2 masqueraded}

affinity-kept-local:
  service: {spec: {type: LoadBalancer, sessionAffinity: ClientIP, externalTrafficPolicy: Local}}
  endpoints: {local1: {}, local2: {}, remote1: {}}
  checks:
    - {from: client, to: load_balancer, sticky: true, gets: local1 local2 kept}

external-local:
  service: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}, externalIps: true}
  endpoints: {local1: {}, local2: {}, remote1: {}}
  checks:
    - {from: client, to: [node_port, load_balancer, external_ip], gets: local1 local2 kept}
    - {from: pod, to: [cluster_ip, node_port, load_balancer, external_ip], gets: local1 local2 remote1 kept}
    - {from: node, to: [node_port, load_balancer, external_ip], gets: local1 local2 remote1 masqueraded}
    - {from: client, to: health_check, gets: 200 2}

external-local-with-none-here:
  service: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}, externalIps: true}
  endpoints: {remote1: {}}
  checks:
    - {from: client, to: [node_port, load_balancer, external_ip], gets: dropped}
    - {from: pod, to: [cluster_ip, node_port, load_balancer, external_ip], gets: remote1 kept}
    - {from: node, to: [node_port, load_balancer, external_ip], gets: remote1 masqueraded}
    - {from: client, to: health_check, gets: 503 0}

internal-local:
  service: {spec: {type: LoadBalancer, internalTrafficPolicy: Local}}
  endpoints: {local1: {}, remote1: {}}
  checks:
    - {from: pod, to: cluster_ip, gets: local1 kept}
    - {from: node, to: cluster_ip, gets: local1 masqueraded}
    - {from: [pod, client], to: [node_port, load_balancer], gets: local1 remote1 masqueraded}

internal-local-with-none-here:
  service: {spec: {type: NodePort, internalTrafficPolicy: Local}}
  endpoints: {remote1: {}}
  checks:
    - {from: [pod, node], to: cluster_ip, gets: dropped}
    - {from: client, to: node_port, gets: remote1 masqueraded}

both-local:
  service: {spec: {type: LoadBalancer, internalTrafficPolicy: Local, externalTrafficPolicy: Local}}
  endpoints: {local1: {}, remote1: {}}
  checks:
    - {from: pod, to: cluster_ip, gets: local1 kept}
    - {from: pod, to: load_balancer, gets: local1 remote1 kept}
    - {from: client, to: load_balancer, gets: local1 kept}

no-endpoints:
  service: {spec: {type: LoadBalancer}, externalIps: true}
  endpoints: {}
  checks:
    - {from: [pod, node, client], to: cluster_ip, gets: refused}
    - {from: [pod, client], to: [node_port, load_balancer, external_ip, second_external_ip], gets: refused}
    - {from: node, to: node_port, gets: refused}
    - {from: node, to: [load_balancer, external_ip], gets: refused, kubeProxyGets: untouched}

no-endpoints-with-local-policies:
  service: {spec: {type: LoadBalancer, internalTrafficPolicy: Local, externalTrafficPolicy: Local}}
  endpoints: {local1: {conditions: {ready: false}}}
  checks:
    - {from: client, to: [cluster_ip, node_port, load_balancer], gets: refused}
    - {from: client, to: health_check, gets: 503 0}

source-ranges:
  service:
    spec: {type: LoadBalancer, loadBalancerSourceRanges: [" 192.0.2.48/29 ", "2001:db8:1::50/124", 198.19.9.0/24]}
    externalIps: true
  endpoints: {remote1: {}}
  checks:
    - {from: client, to: load_balancer, gets: remote1 masqueraded}
    - {from: [stranger, pod, node], to: load_balancer, gets: dropped}
    - {from: stranger, to: [cluster_ip, node_port, external_ip], gets: remote1 masqueraded}

source-ranges-kept-local:
  service:
    spec: {type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerSourceRanges: [192.0.2.50/32, "2001:db8:1::50/128"]}
  endpoints: {local1: {}, remote1: {}}
  checks:
    - {from: client, to: load_balancer, gets: local1 kept}
    - {from: [stranger, pod], to: load_balancer, gets: dropped}

source-ranges-of-one-family:
  service: {spec: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.50/32]}}
  endpoints: {local1: {}}
  checks:
    - {from: client, to: load_balancer, families: IPv4, gets: local1 masqueraded}
    - {from: [client, stranger], to: load_balancer, families: IPv6, gets: dropped, kubeProxyGets: local1 masqueraded}

source-ranges-that-allow-everyone:
  service: {spec: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.50/32, 0.0.0.0/0, "::/0"]}}
  endpoints: {local1: {}}
  checks:
    - {from: stranger, to: load_balancer, gets: local1 masqueraded}

source-ranges-without-endpoints:
  service: {spec: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.50/32, "2001:db8:1::50/128"]}}
  endpoints: {}
  checks:
    - {from: [client, stranger], to: load_balancer, gets: refused}

zone-hints:
  service: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
  endpoints:
    local1: {hints: {forZones: [{name: there}]}}
    remote1: {hints: {forZones: [{name: here}]}}
    remote2: {conditions: {ready: false}}
  checks:
    - {from: pod, to: cluster_ip, gets: remote1 kept}
    - {from: client, to: load_balancer, gets: local1 kept}

node-hints-before-zone-hints:
  service: {}
  endpoints:
    local1: {hints: {forNodes: [{name: node}], forZones: [{name: here}]}}
    remote1: {hints: {forNodes: [{name: other}], forZones: [{name: here}]}}
  checks:
    - {from: pod, to: cluster_ip, gets: local1 kept}

zone-hints-when-no-node-hint-fits:
  service: {}
  endpoints:
    remote1: {hints: {forNodes: [{name: other}], forZones: [{name: here}]}}
    remote2: {hints: {forNodes: [{name: other}], forZones: [{name: there}]}}
  checks:
    - {from: pod, to: cluster_ip, gets: remote1 kept}

incomplete-hints:
  service: {}
  endpoints: {local1: {hints: {forZones: [{name: here}]}}, remote1: {}}
  checks:
    - {from: pod, to: cluster_ip, gets: local1 remote1 kept}

hints-for-other-zones:
  service: {}
  endpoints: {local1: {hints: {forZones: [{name: there}]}}, remote1: {hints: {forZones: [{name: there}]}}}
  checks:
    - {from: pod, to: cluster_ip, gets: local1 remote1 kept}

terminating-here-and-ready-elsewhere:
  service: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
  endpoints:
    local1: {conditions: {ready: false, serving: true, terminating: true}}
    local2: {conditions: {ready: false, serving: false, terminating: true}}
    remote1: {conditions: {ready: true}}
  checks:
    - {from: pod, to: cluster_ip, gets: remote1 kept}
    - {from: client, to: [node_port, load_balancer], gets: local1 kept}
    - {from: client, to: health_check, gets: 503 0}

only-terminating:
  service: {}
  endpoints:
    local1: {conditions: {ready: false, serving: true, terminating: true}, hints: {forZones: [{name: here}]}}
    local2: {conditions: {ready: false, serving: false}}
    remote1: {conditions: {ready: false, serving: true, terminating: true}, hints: {forZones: [{name: there}]}}
    remote2: {conditions: {ready: false, serving: false, terminating: true}}
  checks:
    - {from: pod, to: cluster_ip, gets: local1 remote1 kept}

for-another-proxy:
  service: {spec: {type: LoadBalancer}, labels: {service.kubernetes.io/service-proxy-name: other}}
  endpoints: {local1: {}}
  checks:
    - {from: client, to: [cluster_ip, node_port, load_balancer], gets: untouched}
