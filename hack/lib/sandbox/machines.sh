# shellcheck shell=bash
# The nodes as machines, seen from the client host. The working directory is $PRIVATE.

source "$PROJECT/hack/lib/sandbox/cgroups.sh"
source "$PROJECT/hack/lib/sandbox/network.sh"

# power_on NUMBER
power_on() {
  connect_node "$1"
  spawn "node$1" nsenter --net="node$1.net" unshare --mount --uts --ipc --pid --kill-child --mount-proc "$LIB/node" "$1"
}

# power_off NUMBER: only the disk stays. The cable goes first, so that no peer is told.
power_off() {
  [[ ! -e node$1.net ]] || disconnect_node "$1"
  kill_process "node$1"
  await 60 remove_cgroups "node$1" || die "the processes of node$1 did not end"
  rm -f "node$1/ready" "node$1"-*.pid "$CLIENT/node$1.sock"
}

# in_node NAME COMMAND...
in_node() {
  nsenter --target "$(pgrep --parent "$(<"$1.pid")")" --net --mount --uts --ipc --pid env "PATH=/run/bin:$PATH" "${@:2}"
}
