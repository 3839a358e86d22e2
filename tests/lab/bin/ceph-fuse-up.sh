#!/bin/bash
# CephFS through ceph-fuse on each test host: /mnt/ceph and, without the page cache, /mnt/ceph-direct.
# Needs root, what ceph-up.sh needs, and: ceph-fuse.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
"$LAB_BIN/ceph-up.sh"
mkdir -p /mnt/{ceph,ceph-direct}

# client HOST NAME OPTION...
client() {
  mounted "$1" "/mnt/$2" ||
    on "$1" ceph-fuse -c "$LAB/data/ceph/etc/ceph.conf" --id "$1-$2" "${@:3}" "/mnt/$2" </dev/null
}
clients() {
  client "$1" ceph
  client "$1" ceph-direct --fuse_disable_pagecache=true
}
mapfile -t all < <(hosts)
side_by_side clients "${all[@]}"
