# shellcheck shell=bash
# The configuration files of one node, written to the working directory.

# write_node_config NUMBER RUNTIME_SOCKET OWNER_UID
write_node_config() {
  local ranges routes
  ranges=$(per_family "[{\"subnet\": \"$(node_pod_range "$1")\"}]" "[{\"subnet\": \"$(node_pod_range_ipv6 "$1")\"}]")
  routes=$(per_family '{"dst": "0.0.0.0/0"}' '{"dst": "::/0"}')
  # ptp, because a bridge would need br_netfilter, and loading that changes the host's firewall.
  mkdir -p cni
  cat >cni/10-pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "ranges": [$ranges], "routes": [$routes]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
END

  cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"] # they change the host
grpc = { address = "$2", uid = $3 }
ttrpc = { address = "/run/containerd/containerd.sock.ttrpc" }

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
restrict_oom_score_adj = true # root may lack CAP_SYS_RESOURCE
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni" }
END

  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$2
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
failSwapOn: false
oomScoreAdj: 0
volumePluginDir: $PWD/volume-plugins
clusterDNS: [$CLIENT_IP]
clusterDomain: cluster.local
resolvConf: ""
# The host's disk may be nearly full, and a collected image could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
# Tests kill containers again and again.
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 5s}
END
}
