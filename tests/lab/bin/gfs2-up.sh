#!/bin/bash
# GFS2 with corosync and dlm_controld on two of the guests' shared disks: /mnt/gfs2, and other files with
# local locks at /mnt/gfs2-localflocks. There is no fencing.
# Needs what guests-up.sh needs, and: gfs2-utils corosync dlm-controld.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
"$LAB_BIN/guests-up.sh"
config=$LAB/data/corosync.conf

if [[ ! -f $config ]]; then
  for disk in ubdb ubdc; do
    mkfs.gfs2 -q -O -p lock_dlm -t "lab:$disk" -j "${#GUESTS[@]}" -J 8 "$LAB/data/disks/$disk" >/dev/null
  done
  {
    printf '%s\n' 'totem {' 'version: 2' 'cluster_name: lab' 'transport: udpu' 'token: 30000' '}' \
      'system {' 'state_dir: /run' 'sched_rr: no' '}' 'quorum {' 'provider: corosync_votequorum' '}' \
      'logging {' 'to_syslog: no' 'to_logfile: yes' 'logfile: /var/log/corosync' '}' 'nodelist {'
    for guest in "${GUESTS[@]}"; do
      printf '%s\n' 'node {' "nodeid: ${guest#g}" "ring0_addr: $(guest_ip "$guest")" '}'
    done
    echo '}'
  } >"$config"
fi

join() {
  in_guest "$1" <<SCRIPT
[[ ! -d /sys/kernel/config/dlm/cluster ]] || exit 0
load dlm gfs2
mount_once /sys/kernel/config -t configfs configfs
mkdir -p /dev/misc /run/dlm_controld /var/log/dlm_controld
for name in dlm-control dlm-monitor dlm_plock; do ln -sf ../\$name /dev/misc/; done   # udev's job
corosync -c ${config@Q} &>/dev/null
until corosync-quorumtool -s 2>/dev/null | grep -q '^Nodes: *${#GUESTS[@]}'; do ((SECONDS < 120)); sleep 0.5; done
dlm_controld --enable_fencing=0 &>/dev/null
until [[ \$(ls /sys/kernel/config/dlm/cluster/comms 2>/dev/null | wc -l) == ${#GUESTS[@]} ]]; do
  ((SECONDS < 180))
  sleep 0.5
done
SCRIPT
}
side_by_side join "${GUESTS[@]}"
for guest in "${GUESTS[@]}"; do
  in_guest "$guest" <<SCRIPT
mount_once /mnt/gfs2 -t gfs2 /dev/ubdb
mount_once /mnt/gfs2-localflocks -t gfs2 -o localflocks /dev/ubdc
SCRIPT
done
