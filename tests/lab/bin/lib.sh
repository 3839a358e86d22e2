# shellcheck shell=bash disable=SC2034
# What all of the lab's scripts share. Source it; do not run it.
#
# The lab is one "hub" (private net, mount, PID, UTS and IPC namespaces, with
# the bridge and all servers) and N hosts nested in it. Killing the hub's init
# ends every process and drops every mount and interface of the lab.
LAB_BIN=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export LAB=${LAB:-${TMPDIR:-/tmp}/symcc-lab}   # state and logs; not under /run, /mnt or /dev/shm
export PATH=$PATH:/usr/sbin:/sbin
SUBNET=10.77.0                    # exists only inside the hub; no default route
HUB_IP=$SUBNET.1

die() { echo "${0##*/}: $*" >&2; exit 1; }

# retry SECONDS COMMAND...: run COMMAND until it succeeds.
retry() {
  local end=$((SECONDS + $1)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || die "timed out waiting for: $*"
    sleep 0.1
  done
}

# The start time guards against a recycled pid.
start_time() { awk '{print $22}' "/proc/$1/stat" 2>/dev/null; }
hub_pid() {
  local pid since
  [[ -f $LAB/hub.pid ]] && read -r pid since <"$LAB/hub.pid" &&
    [[ $(start_time "$pid") == "$since" ]] && echo "$pid"
}

# Run the calling script again inside the hub, unless it is there already.
enter_hub() { [[ ${IN_HUB:-} ]] || exec "$LAB_BIN/hub" bash "$LAB_BIN/${0##*/}" "$@"; }

hosts() { ls "$LAB/hosts"; }
on() { "$LAB_BIN/on" "$@"; }

listening() { [[ $(ss -Hltn "sport = :$1") ]]; }
# mounted HOST PATH. Unlike mountpoint, it answers while the server is down.
mounted() { on "$1" grep -q " $2 " /proc/mounts; }

# side_by_side FUNCTION ITEM...: call FUNCTION with each ITEM, all at once. Fails if any call does.
side_by_side() {
  local item pid pids=() status=0
  for item in "${@:2}"; do
    "$1" "$item" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
  return "$status"
}

# The guests that mount file systems. Guest gN has the address $SUBNET.(220 + N).
GUESTS=(g1 g2 g3)
guest_ip() { echo "$SUBNET.$((220 + ${1#g}))"; }

# in_guest GUEST: run the shell script on standard input there. It may call
# `mount_once PATH MOUNT-ARGUMENTS...`, and `load MODULE...`, since a guest cannot load modules by itself.
in_guest() {
  # shellcheck disable=SC2016  # The guest's shell expands it.
  on "$1" bash -ec '
    load() { modprobe -d /run -a "$@"; }
    mount_once() { [[ $(</proc/mounts) == *" $1 "* ]] || mount --mkdir "${@:2}" "$1"; }
    '"$(cat)"
}
