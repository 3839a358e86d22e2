#!/bin/bash
# guests-up.sh [GUEST...]: boot User-Mode Linux guests (default g1 g2 g3; up to g9) on the hub's bridge.
# They are hosts with a kernel, a boot id and a clock of their own. Running it again boots a dead guest.
# They see this machine's files read-only, but for $LAB and $TMPDIR, and share the disks /dev/ubd[b-e].
# Needs root, /dev/net/tun and: user-mode-linux kmod iproute2 socat. GUEST_MEMORY is 512M by default.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
(($#)) || set -- "${GUESTS[@]}"
mkdir -p "$LAB/data/disks"
disks=()
for disk in ubd{b..e}; do
  truncate -s 512M "$LAB/data/disks/$disk"
  disks+=("${disk}c=$LAB/data/disks/$disk")   # The flag c means shared.
done

boot() {
  local guest=$1 state=$LAB/guests/$1 pid
  pid=$(cat "$state/pid" 2>/dev/null) && grep -qs '^linux' "/proc/$pid/comm" &&
    ! grep -qs '^State:.Z' "/proc/$pid/status" && return
  rm -rf "$state"
  mkdir -p "$state"
  ip link show "t$guest" &>/dev/null || ip tuntap add "t$guest" mode tap
  ip link set "t$guest" gso_max_segs 1 master br0 up
  # A guest is one process group, and keeps its memory in TMPDIR.
  setsid env TMPDIR=/dev/shm linux.uml "mem=${GUEST_MEMORY:-512M}" rootfstype=hostfs rootflags=/ ro \
    "init=$LAB_BIN/guest-init" uml_dir=/run "umid=$guest" "vec0:transport=tap,ifname=t$guest" "${disks[@]}" \
    con=null con0=null,fd:1 "LAB=$LAB" "WRITABLE=${TMPDIR:-/tmp}" "GUEST=$guest" \
    "ADDRESS=$(guest_ip "$guest")" "MAC=02:00:00:00:01:0${guest#g}" </dev/null &>"$LAB/log/$guest-console" &
  echo $! >"$state/pid"
  retry 120 test -e "$state/ready"
  retry 60 on "$guest" true
}
side_by_side boot "$@"
