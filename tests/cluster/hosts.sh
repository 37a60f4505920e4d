# shellcheck shell=bash
# Two hosts on one machine: network namespaces that a link joins, each with a host name, a cache folder, a
# temporary folder, shared memory and half of the CPUs of its own. They share the rest of the file system, and
# nothing else can reach them.
#
#   source tests/cluster/hosts.sh
#   trap stop_hosts EXIT
#   start_hosts FOLDER [DELAY_MS]     # Fails, saying why, without the rights. The delay is for each direction.
#   on_hosts PROGRAM ARGUMENT...      # One rank on each host, in the working directory.
#   on_hosts PROGRAM ARGUMENT... : PROGRAM ARGUMENT...     # With other arguments on the second.

hosts_scripts=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
hosts_prefix=gnntrain-$$
hosts_made=()

# add_host FOLDER NAME CPUS
# A host with only a loopback. FOLDER/enter NAME WORD... runs a command there as ssh would, for mpirun.
add_host() {
  hosts_folder=$(readlink -m "$1")
  ip netns add "$hosts_prefix-$2" || return
  hosts_made+=("$2")
  ip -n "$hosts_prefix-$2" link set lo up
  mkdir -p "$hosts_folder/$2"/{cache,tmp,shm}
  printf '%s\n' '127.0.0.1 localhost' '192.0.2.1 host-a' '192.0.2.2 host-b' '127.0.0.1 node' >"$hosts_folder/names"
  cat >"$hosts_folder/$2/run" <<RUN
#!/usr/bin/env bash
export XDG_CACHE_HOME=${hosts_folder@Q}/$2/cache TMPDIR=${hosts_folder@Q}/$2/tmp
# ip gives the command mounts of its own, so the machine's stay as they are.
exec taskset -c $3 ip netns exec $hosts_prefix-$2 unshare --uts \\
  sh -c 'hostname $2 && mount --bind "\$0" /etc/hosts && mount --bind "\$TMPDIR/../shm" /dev/shm && exec "\$@"' \\
  ${hosts_folder@Q}/names "\$@"
RUN
  cat >"$hosts_folder/enter" <<'ENTER'
#!/usr/bin/env bash
exec "$(dirname "$0")/$1/run" sh -c "${*:2}"
ENTER
  chmod +x "$hosts_folder/$2/run" "$hosts_folder/enter"
  on_host "$2" true
}

# on_host NAME COMMAND...
on_host() { "$hosts_folder/$1/run" "${@:2}"; }

# processes_on NAME
processes_on() { ip netns pids "$hosts_prefix-$1"; }

# own_cpus [HALF]
# Those that this shell may use, as taskset takes them, or their first half (0) or their second (1).
own_cpus() {
  python3 - "$@" <<'PYTHON'
import os, sys
cpus = sorted(os.sched_getaffinity(0))
half = max(len(cpus) // 2, 1)
print(*{"": cpus, "0": cpus[:half], "1": cpus[-half:]}["".join(sys.argv[1:])], sep=",")
PYTHON
}

# lay_wire DELAY_MS
lay_wire() {
  local a=$hosts_prefix-host-a b=$hosts_prefix-host-b end
  ip -n "$a" link add wire type veth peer name wire netns "$b" || return
  [[ $1 == 0 ]] && return
  tc -n "$a" qdisc add dev wire root netem delay "$1ms" limit 100000 2>/dev/null &&
    tc -n "$b" qdisc add dev wire root netem delay "$1ms" limit 100000 && return

  echo "This kernel has no netem, so a process delays the link, and takes some CPU time for it" >&2
  ip -n "$a" link delete wire
  add_host "$hosts_folder" switch "$(own_cpus)" || return
  on_host switch "$hosts_scripts/delay_link.py" host-a host-b "$1" >/dev/null || return
  for end in host-a host-b; do
    # Large frames stand in for the segmentation offload that veth has.
    ip -n "$hosts_prefix-switch" link set "$end" netns "$hosts_prefix-$end" name wire mtu 65000 || return
  done
}

start_hosts() {
  local a=$hosts_prefix-host-a b=$hosts_prefix-host-b
  add_host "$1" host-a "$(own_cpus 0)" && add_host "$1" host-b "$(own_cpus 1)" && lay_wire "${2:-0}" &&
    ip -n "$a" address add 192.0.2.1/24 dev wire && ip -n "$a" link set wire up &&
    ip -n "$b" address add 192.0.2.2/24 dev wire && ip -n "$b" link set wire up
}

on_hosts() {
  local first=() second=("$@")
  while (($# > 0)) && [[ $1 != : ]]; do
    first+=("$1")
    shift
  done
  (($# == 0)) || second=("${@:2}")
  # Open MPI itself leaks, from plug-ins that it unloads.
  LSAN_OPTIONS=detect_leaks=0 on_host host-a mpirun --allow-run-as-root --bind-to none \
    --mca plm_rsh_agent "$hosts_folder/enter" --mca pml ob1 --mca btl self,tcp \
    -n 1 --host host-a "${first[@]}" : -n 1 --host host-b "${second[@]}" </dev/null
}

# From now on every packet goes to an address that neither host has, so it is lost and the sender is not told.
stall_link() {
  ip -n "$hosts_prefix-host-a" neighbour replace 192.0.2.2 lladdr 02:00:00:00:00:01 dev wire nud permanent
  ip -n "$hosts_prefix-host-b" neighbour replace 192.0.2.1 lladdr 02:00:00:00:00:01 dev wire nud permanent
}

mend_link() {
  local host
  for host in host-a host-b; do ip -n "$hosts_prefix-$host" neighbour flush dev wire nud permanent; done
}

# Kills whatever runs on a host.
halt_host() {
  local left
  while left=$(processes_on "$1") && [[ -n $left ]]; do
    xargs kill -KILL <<<"$left" 2>/dev/null || true
    sleep 0.05
  done
}

stop_hosts() {
  local host
  for host in "${hosts_made[@]}"; do halt_host "$host"; done
  for host in "${hosts_made[@]}"; do ip netns delete "$hosts_prefix-$host"; done
  hosts_made=()
}
