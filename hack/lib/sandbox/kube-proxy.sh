# shellcheck shell=bash
# kube-proxy on one node. These run in the node's namespaces, and take its name.

start_kube_proxy() {
  # The size of the conntrack table is machine-wide, so kube-proxy must leave it alone.
  is_alive "$1-kube-proxy" || spawn "$1-kube-proxy" kube-proxy --kubeconfig "$PRIVATE/kubeconfig" \
    --hostname-override "$1" --cluster-cidr "$(per_family "$POD_RANGE" "$POD_RANGE_IPV6")" \
    --conntrack-max-per-core 0 --oom-score-adj 0
  await_process "$1-kube-proxy" kube_proxy_has_synced
}

stop_kube_proxy() { kill_process "$1-kube-proxy"; }

# Its chains would not tell: they may be those of an earlier run.
kube_proxy_has_synced() {
  grep -q '^kubeproxy_sync_proxy_rules_last_timestamp_seconds{ip_family="IPv4"} [1-9]' \
    <<<"$(curl --max-time 5 http://127.0.0.1:10249/metrics)"
}
