#!/bin/bash
# OCFS2 with its own cluster stack, o2cb, on two of the guests' shared disks: /mnt/ocfs2, and other files
# with local locks at /mnt/ocfs2-localflocks. Needs what guests-up.sh needs, and: ocfs2-tools.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
"$LAB_BIN/guests-up.sh"
config=$LAB/data/ocfs2.conf

if [[ ! -f $config ]]; then
  for disk in ubdd ubde; do
    mkfs.ocfs2 -q -F -b 4K -C 4K -N 4 -J size=8M --cluster-stack=o2cb --cluster-name=lab \
      "$LAB/data/disks/$disk" <<<y >/dev/null
  done
  o2cb --config-file="$config" add-cluster lab
  for guest in "${GUESTS[@]}"; do
    o2cb --config-file="$config" add-node --ip "$(guest_ip "$guest")" lab "$guest"
  done
fi

join() {
  in_guest "$1" <<SCRIPT
[[ ! -d /sys/kernel/config/cluster/lab ]] || exit 0
load ocfs2 ocfs2_stack_o2cb ocfs2_dlmfs
mount_once /sys/kernel/config -t configfs configfs
echo o2cb >/sys/fs/ocfs2/cluster_stack
o2cb --config-file=${config@Q} register-cluster lab
SCRIPT
}
side_by_side join "${GUESTS[@]}"

# Each mount waits for a few heartbeats of 2 s. The two disks wait side by side.
mount_everywhere() {
  local guest
  for guest in "${GUESTS[@]}"; do in_guest "$guest" <<<"mount_once $1 -t ocfs2"; done
}
side_by_side mount_everywhere "/mnt/ocfs2 /dev/ubdd" "/mnt/ocfs2-localflocks -o localflocks /dev/ubde"
