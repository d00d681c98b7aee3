# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this one
# Where a sandbox keeps its files, which addresses it uses, and whether it runs.

# shellcheck source=hack/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

PORTICO_SANDBOX=${PORTICO_SANDBOX:-default}
[[ $PORTICO_SANDBOX =~ ^[a-z0-9][a-z0-9-]{0,31}$ ]] ||
  die "PORTICO_SANDBOX must be at most 32 lower-case letters, digits and inner dashes"

# What a user types to reach this sandbox.
SANDBOX_COMMAND=hack/sandbox
[[ $PORTICO_SANDBOX == default ]] || SANDBOX_COMMAND="PORTICO_SANDBOX=$PORTICO_SANDBOX hack/sandbox"

LIB=$PROJECT/hack/lib/sandbox
STATE=/var/local/portico-sandbox-$PORTICO_SANDBOX # not in /var/lib, which each node replaces
LOGS=$STATE/logs
CLIENT=$STATE/client   # the user's: kubeconfig and sockets
PRIVATE=$STATE/private # root's: keys, etcd and the nodes' disks
CGROUP=portico-sandbox-$PORTICO_SANDBOX
NAMESPACE=${PORTICO_NAMESPACE:-portico-system}

CLIENT_IP=192.0.2.1
SERVICE_RANGE=198.18.0.0/16
POD_RANGE=198.19.0.0/16
PUBLISHED_NETWORK=203.0.113
node_ip() { echo "192.0.2.$((10 + $1))"; }
node_pod_range() { echo "198.19.$1.0/24"; }
node_numbers() { seq "$(<"$STATE/nodes")"; }

CLIENT_IPV6=2001:db8::1
SERVICE_RANGE_IPV6=2001:db8:18::/112
POD_RANGE_IPV6=2001:db8:19::/48
PUBLISHED_NETWORK_IPV6=2001:db8:113::
node_ipv6() { echo "2001:db8::$((10 + $1))"; }
node_pod_range_ipv6() { echo "2001:db8:19:$1::/64"; }

# per_family IPV4 IPV6: those that this sandbox uses, with a comma between them.
per_family() { if is_dual_stack; then echo "$1,$2"; else echo "$1"; fi; }

# These follow the options of `up`; the first also follows `start` and `stop`.
has_kube_proxy() { [[ ! -e $STATE/no-kube-proxy ]]; }
has_cloud() { [[ ! -e $STATE/no-cloud ]]; }
is_dual_stack() { [[ -e $STATE/dual-stack ]]; }

# A running sandbox holds a lock on its directory. Unlike a PID file, a lock cannot go stale.
is_running() { [[ -d $STATE ]] && ! flock --nonblock --shared "$STATE" true; }

is_inside() { [[ $(readlink /proc/self/ns/net) == "$(<"$STATE/network-namespace")" ]]; }

require_running() {
  is_running || die "no sandbox is running; start one with: $SANDBOX_COMMAND up"
  [[ -e $STATE/ready ]] || die "the sandbox is still starting"
  [[ -x $CLIENT ]] || die "this sandbox belongs to $(stat -c %U "$CLIENT"); choose another with PORTICO_SANDBOX=NAME"
}

# The PID of the sandbox's first process, which means another process in any other PID namespace.
init_pid() {
  [[ $(readlink /proc/self/ns/pid) == "$(<"$STATE/host-pid-namespace")" ]] ||
    die "run this on the host, outside hack/sandbox exec and hack/isolated"
  cat "$STATE/init.pid"
}

# spawn NAME COMMAND...: runs COMMAND in the background, with a log of its own.
spawn() {
  local name=$1
  shift
  setsid "$@" </dev/null &>>"$LOGS/$name.log" &
  echo $! >"$PRIVATE/$name.pid"
}

# await_process NAME CHECK...: waits for CHECK, and shows the log if NAME dies or takes too long.
await_process() {
  local name=$1 deadline=$((SECONDS + 100))
  shift
  until "$@" &>/dev/null; do
    if ! is_alive "$name" || ((SECONDS > deadline)); then
      tail -n 20 "$LOGS/$name.log" >&2
      die "$name did not start; the end of its log is above"
    fi
    sleep 0.2
  done
}

is_alive() { [[ -e $PRIVATE/$1.pid ]] && kill -0 "$(<"$PRIVATE/$1.pid")" 2>/dev/null; }

# kill_process NAME
kill_process() {
  is_alive "$1" || return 0
  kill -KILL "$(<"$PRIVATE/$1.pid")"
  while is_alive "$1"; do sleep 0.05; done
  rm "$PRIVATE/$1.pid"
}

api_answers() { curl --fail --max-time 5 --cacert "$PRIVATE/api.crt" "https://$CLIENT_IP:6443/readyz"; }
