#!/bin/bash
# CephFS through the kernel's client in each guest, at /mnt/kceph.
# Needs what ceph-up.sh and guests-up.sh need.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
start() { "$LAB_BIN/$1-up.sh"; }
side_by_side start ceph guests

client() {
  in_guest "$1" <<SCRIPT
load ceph
mount_once /mnt/kceph -i -t ceph -o name=admin $HUB_IP:6789:/
SCRIPT
}
side_by_side client "${GUESTS[@]}"
