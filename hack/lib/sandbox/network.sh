# shellcheck shell=bash
# One switch joins the client host and the nodes. Nobody has a default route.

# on_node NUMBER COMMAND...
on_node() { nsenter --net="$PRIVATE/node$1.net" "${@:2}"; }

make_network() {
  local node next_hops=()
  ip link set lo up
  # A fixed MAC address, or the bridge would take a new one as nodes join.
  ip link add eth0 address 02:00:00:00:00:01 type bridge
  ip address add "$CLIENT_IP/24" dev eth0
  ip link set eth0 up
  sysctl -qw net.ipv4.ip_forward=0 net.ipv4.ip_unprivileged_port_start=0
  # TIME_WAIT sockets collide behind DNAT in connect benchmarks.
  sysctl -qw net.ipv4.tcp_max_tw_buckets=0

  for node in $(node_numbers); do
    ip route add "$(node_pod_range "$node")" via "$(node_ip "$node")"
    next_hops+=(nexthop via "$(node_ip "$node")")
  done

  # Like a cloud's router, spread connections over the nodes.
  sysctl -qw net.ipv4.fib_multipath_hash_policy=1
  ip route add "$PUBLISHED_NETWORK.0/24" "${next_hops[@]}"
  ip route add "$SERVICE_RANGE" "${next_hops[@]}"
  ! is_dual_stack || add_ipv6_to_network
}

add_ipv6_to_network() {
  local node next_hops=()
  # A node cannot be kept from sending redirects, which would lead the client past it.
  sysctl -qw net.ipv6.conf.all.forwarding=0 net.ipv6.conf.eth0.{accept_dad,accept_redirects}=0 \
    net.ipv6.fib_multipath_hash_policy=1
  ip address add "$CLIENT_IPV6/64" dev eth0 nodad
  for node in $(node_numbers); do
    ip route add "$(node_pod_range_ipv6 "$node")" via "$(node_ipv6 "$node")"
    next_hops+=(nexthop via "$(node_ipv6 "$node")")
  done
  ip route add "$PUBLISHED_NETWORK_IPV6/64" "${next_hops[@]}"
  ip route add "$SERVICE_RANGE_IPV6" "${next_hops[@]}"
}

# connect_node NUMBER
connect_node() {
  local node=$1 peer
  touch "$PRIVATE/node$node.net"
  unshare --net="$PRIVATE/node$node.net" ip link set lo up
  # A fixed MAC address, so that its neighbours still know a node after a restart.
  ip link add "node$node" type veth peer name eth0 address "02:00:00:00:00:1$node" netns "$PRIVATE/node$node.net"
  ip link set "node$node" master eth0 up

  on_node "$node" sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.{all,default,eth0}.{rp_filter,send_redirects}=0
  on_node "$node" ip address add "$(node_ip "$node")/24" dev eth0
  on_node "$node" ip link set eth0 up
  # Dead ends, but a packet needs a route before a Service proxy's rules see it.
  on_node "$node" ip route add "$SERVICE_RANGE" via "$CLIENT_IP"
  on_node "$node" ip route add "$PUBLISHED_NETWORK.0/24" via "$CLIENT_IP"
  for peer in $(node_numbers); do
    ((peer == node)) || on_node "$node" ip route add "$(node_pod_range "$peer")" via "$(node_ip "$peer")"
  done
  ! is_dual_stack || add_ipv6_to_node "$node"
}

# add_ipv6_to_node NUMBER
add_ipv6_to_node() {
  local node=$1 peer
  # Looking for duplicates would keep each new pod's link from working for a second.
  on_node "$node" sysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.{all,default}.accept_dad=0
  on_node "$node" ip address add "$(node_ipv6 "$node")/64" dev eth0 nodad
  on_node "$node" ip route add "$SERVICE_RANGE_IPV6" via "$CLIENT_IPV6"
  on_node "$node" ip route add "$PUBLISHED_NETWORK_IPV6/64" via "$CLIENT_IPV6"
  for peer in $(node_numbers); do
    ((peer == node)) || on_node "$node" ip route add "$(node_pod_range_ipv6 "$peer")" via "$(node_ipv6 "$peer")"
  done
}

# disconnect_node NUMBER: its rules, addresses and tracked connections go with its namespace.
disconnect_node() {
  ip link delete "node$1"
  umount "$PRIVATE/node$1.net"
  rm "$PRIVATE/node$1.net"
}
