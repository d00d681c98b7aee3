# shellcheck shell=bash
# Keeps all of a sandbox's cgroups under one name in each hierarchy, on cgroup v1 and v2.

hierarchies() { findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET | grep ^/sys/fs/cgroup | sort -u; }

is_cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# On v2, a cgroup has only the controllers that its parent hands down.
hand_down_controllers() {
  local controller
  for controller in cpu cpuset hugetlb io memory pids; do
    if grep -qw $controller "$1/cgroup.controllers"; then echo "+$controller" >"$1/cgroup.subtree_control"; fi
  done
}

# make_cgroup PARENT NAME
make_cgroup() {
  mkdir -p "$1/$2"
  if ! is_cgroup_v2 && [[ -e $1/cpuset.cpus ]]; then
    # A new v1 cpuset admits no process until it has CPUs and memory.
    cat "$1/cpuset.cpus" >"$1/$2/cpuset.cpus"
    cat "$1/cpuset.mems" >"$1/$2/cpuset.mems"
  fi
}

# join_cgroup NAME: moves this shell into a new cgroup below the sandbox's.
join_cgroup() {
  local root
  for root in $(hierarchies); do
    make_cgroup "$root" "$CGROUP"
    if is_cgroup_v2; then
      hand_down_controllers "$root"
      hand_down_controllers "$root/$CGROUP"
    fi
    make_cgroup "$root/$CGROUP" "$1"
    echo $$ >"$root/$CGROUP/$1/cgroup.procs"
  done
}

# show_only_cgroup NAME: mounts that cgroup in place of the machine's root, for a kubelet to fill.
show_only_cgroup() {
  local root staging=/run/cgroup
  mkdir $staging
  for root in $(hierarchies); do
    mount --bind "$root/$CGROUP/$1" $staging
    umount --lazy "$root"
    mount --move $staging "$root"
  done
  if is_cgroup_v2; then
    # A v2 cgroup can hold processes or hand down controllers, not both.
    make_cgroup /sys/fs/cgroup system
    echo $$ >/sys/fs/cgroup/system/cgroup.procs
    hand_down_controllers /sys/fs/cgroup
  fi
}

# remove_cgroups NAME: fails while a process is left in them. An empty NAME means all of the sandbox's.
remove_cgroups() {
  local root
  for root in $(hierarchies); do
    [[ ! -d $root/$CGROUP/$1 ]] || find "$root/$CGROUP/$1" -type d -delete || return
  done
}
