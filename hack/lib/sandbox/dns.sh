# shellcheck shell=bash
# The cluster's DNS. It runs on the client host, so it needs neither an image nor a Service proxy.
# The working directory is $PRIVATE.

start_dns() {
  cat >Corefile <<END
cluster.local in-addr.arpa ip6.arpa {
  bind $CLIENT_IP
  errors
  kubernetes {
    kubeconfig $KUBECONFIG sandbox
  }
}
# Nothing is forwarded, so no other name exists.
. {
  bind $CLIENT_IP
  template ANY ANY {
    rcode NXDOMAIN
  }
}
END
  spawn coredns "$COREDNS_HOME/bin/coredns" -conf Corefile
}

# It listens once it has listed the Services.
dns_listens() { [[ -n $(ss --no-header --udp --listening src "$CLIENT_IP:53") ]]; }
