#!/bin/bash
# hosts-up.sh [N]: start the hub and test hosts h1..hN (default 3).
# Works as root, and without root through a user namespace.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
count=${1:-3}

if [[ ! ${IN_HUB:-} ]] && ! hub_pid >/dev/null; then
  rm -rf "$LAB/hosts" "$LAB/ready"
  mkdir -p "$LAB"/{hosts,log,etc}
  user=(); ((EUID == 0)) || user=(--user --map-root-user)
  # bash as PID 1 reaps orphaned daemons.
  # shellcheck disable=SC2016  # The inner shell expands it.
  setsid unshare "${user[@]}" --net --mount --pid --uts --ipc --fork --kill-child --mount-proc \
    bash -c 'touch "$LAB/ready"; while :; do sleep 3600 & wait; done' </dev/null >"$LAB/log/hub" 2>&1 &
  parent=$!
  retry 60 test -e "$LAB/ready"
  pid=$(ps -o pid= --ppid "$parent" | tr -d ' ')
  echo "$pid $(start_time "$pid")" >"$LAB/hub.pid"
fi
enter_hub "$@"

if ! ip link show br0 &>/dev/null; then
  hostname hub
  { echo "127.0.0.1 localhost"; echo "$HUB_IP hub"
    for i in $(seq 200); do echo "$SUBNET.$((10 + i)) h$i"; done
    for guest in g{1..9}; do echo "$(guest_ip "$guest") $guest"; done; } >"$LAB/etc/hosts"
  printf '%s: files\n' passwd group hosts services protocols rpc >"$LAB/etc/nsswitch.conf"  # no DNS
  mount --bind "$LAB/etc/hosts" /etc/hosts
  mount --bind "$LAB/etc/nsswitch.conf" /etc/nsswitch.conf
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /mnt
  mount -t tmpfs tmpfs /dev/shm
  mount -t sysfs sysfs /sys   # UCX lists network devices from /sys
  ip link set lo up
  ip link add br0 type bridge
  ip addr add "$HUB_IP/24" dev br0
  ip link set br0 address 02:00:00:00:00:01 up
fi

for i in $(seq "$count"); do
  host=h$i
  [[ -f $LAB/hosts/$host ]] && continue
  setsid unshare --net --mount --uts --ipc sleep infinity </dev/null &>/dev/null &
  pid=$!
  retry 60 grep -qx sleep "/proc/$pid/comm"
  echo "$pid" >"$LAB/hosts/$host"
  ip link add "v$host" type veth peer name eth0 netns "$pid"
  ip link set "v$host" master br0 up
  on "$host" sh -ec "
    hostname $host
    mount -t sysfs sysfs /sys
    mount -t tmpfs tmpfs /dev/shm
    ip link set lo up
    ip addr add $SUBNET.$((10 + i))/24 dev eth0
    ip link set eth0 up"
done
