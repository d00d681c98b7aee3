# shellcheck shell=bash
# Paths and functions that every script shares. hack/deploy and hack/manifests also run outside Linux,
# so what they use must not need GNU's tools.

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${PORTICO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/portico}
[[ $CACHE == /* ]] || CACHE=$PWD/$CACHE
KUBERNETES_VERSION=1.34
KUBERNETES_HOME=$CACHE/kubernetes-$KUBERNETES_VERSION
HAPROXY_VERSION=3.0
HAPROXY_HOME=$CACHE/haproxy-$HAPROXY_VERSION
ACTIONLINT_HOME=$CACHE/actionlint
TRAEFIK_HOME=$CACHE/traefik
# shellcheck disable=SC2034 # for the scripts that source this one
COREDNS_HOME=$CACHE/coredns
export PATH=$HAPROXY_HOME/bin:$KUBERNETES_HOME/bin:$PATH:/usr/sbin:/sbin:$ACTIONLINT_HOME/bin:$TRAEFIK_HOME/bin

say() { echo "==> $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Whether the first haproxy on PATH is the version in the image.
has_haproxy() { [[ $(haproxy -v 2>/dev/null) == "HAProxy version $HAPROXY_VERSION."* ]]; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

usage_error() {
  usage >&2
  exit 2
}

# Sets AS_ROOT to the words that run a command as root, with the same cache and sandbox.
need_root() {
  AS_ROOT=(env "PORTICO_CACHE=$CACHE" "PORTICO_SANDBOX=${PORTICO_SANDBOX:-}")
  ((EUID != 0)) || return 0
  has sudo || die "this step needs root, and sudo is not installed"
  AS_ROOT=(sudo "${AS_ROOT[@]}")
}

as_root() {
  need_root
  "${AS_ROOT[@]}" "$@"
}

# Sets AS_CALLER to the words that lead from root back to this user, directory and environment.
# The environment travels in a private file, because sudo filters variables and logs arguments.
remember_caller() {
  need_root
  ((EUID == 0)) || sudo true # a refusal must not leave the file behind
  local environment
  environment=$(mktemp)
  # No proxy can be reached from a private network.
  (unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY && env -0) >"$environment"
  # shellcheck disable=SC2034 # for the scripts that source this one
  AS_CALLER=(setpriv --pdeathsig TERM --reuid "$EUID" --regid "$(id -g)" --groups "$(id -G | tr ' ' ,)"
    "$PROJECT/hack/lib/resume-caller" "$environment" "$PWD")
}

# For a new PID and mount namespace: a JVM names a file after its PID, which is no longer unique.
separate_jvm_counters() {
  local directory
  for directory in /tmp/hsperfdata_*/; do
    [[ ! -d $directory ]] || mount -t tmpfs -o "$(stat -c mode=%a,uid=%u,gid=%g "$directory")" tmpfs "$directory"
  done
}

# quietly COMMAND...: shows the output only if COMMAND fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  tail -n 40 <<<"$output" >&2
  return 1
}

# convert FORMAT: kubectl translates between YAML and JSON without a cluster when a patch is empty.
convert() { kubectl patch --local --filename - --type merge --patch '{}' --output "$1"; }

# Prints docker or podman, and fails if neither works.
container_engine() {
  local engine
  for engine in docker podman; do
    $engine info &>/dev/null && echo $engine && return
  done
  return 1
}

# from_conda_forge DIRECTORY PACKAGE...: fails if there is no conda, or it does not have them.
from_conda_forge() {
  local conda directory=$1
  shift
  for conda in micromamba mamba conda; do
    has $conda || continue
    say "Installing $* from conda-forge with $conda into $directory"
    rm -rf "$directory"
    quietly $conda create --yes --prefix "$directory" --override-channels -c conda-forge "$@" && return
  done
  return 1
}

# await SECONDS COMMAND...: repeats COMMAND until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || return 1
    sleep 0.25
  done
}

# kubectl fails at once on a CRD that has no conditions yet, hence the repeats.
await_crds() {
  local crds=("$PROJECT"/crds/*.portico.dev.yaml)
  await 60 kubectl wait --for condition=Established "${crds[@]/#/--filename=}" || die "the CRDs were not established"
}
