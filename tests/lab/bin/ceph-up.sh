#!/bin/bash
# Ceph's servers on the hub: one monitor, one OSD in memory, and one MDS. ceph-fuse-up.sh and
# ceph-kernel-up.sh call this and add clients. Run Ceph's own tools as: hub ceph ...
# Needs root and: ceph-mon ceph-osd ceph-mds. Running it again restarts a dead MDS.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/ceph
mkdir -p "$data"/{etc,osd,mds} "$LAB/log/ceph" /run/ceph
running() { grep -qsx "ceph-$1" "/proc/$(cat "/run/ceph/$1.pid" 2>/dev/null)/comm"; }
start() { running "$1" || setsid -w "ceph-$1" -i "$2" --pid-file "/run/ceph/$1.pid"; }
mds_is_active() { [[ $(ceph daemon mds.a status) == *up:active* ]]; }
running mon && running osd && running mds && exit

# No authentication: acceptable only because the hub's network is private.
[[ -f $data/etc/ceph.conf ]] || cat >"$data/etc/ceph.conf" <<CONF
[global]
fsid = $(</proc/sys/kernel/random/uuid)
mon_host = [v2:$HUB_IP:3300,v1:$HUB_IP:6789]
public_network = $SUBNET.0/24
auth_cluster_required = none
auth_service_required = none
auth_client_required = none
mon_data = $data/mon
osd_data = $data/osd
mds_data = $data/mds
crash_dir = $data/crash
log_file = $LAB/log/ceph/\$name.log
mon_cluster_log_file = $LAB/log/ceph/cluster.log
mon_data_avail_crit = 0
paxos_propose_interval = 0.1
osd_objectstore = memstore
memstore_device_bytes = 1G
osd_pool_default_size = 1
osd_pool_default_pg_num = 1
osd_pool_default_pg_autoscale_mode = off
osd_crush_chooseleaf_type = 0
# The S3 gateway would insist on encryption, which needs keys.
ms_mon_client_mode = crc
ms_async_op_threads = 1
mds_beacon_interval = 1
# A busy machine must not look like a dead server.
mds_beacon_grace = 300
[client]
admin_socket =
CONF
mountpoint -q /etc/ceph || mount --bind "$data/etc" /etc/ceph

exec </dev/null >>"$LAB/log/ceph/up"
[[ -d $data/mon ]] || ceph-mon -i a --mkfs --public-addr "$HUB_IP"
start mon a
if [[ ! -f $data/osd/ready ]]; then
  uuid=$(</proc/sys/kernel/random/uuid)
  ceph -i - osd new "$uuid" 0 <<<'{}'
  ceph-osd -i 0 --mkfs --osd-uuid "$uuid"
  start osd 0
  ceph osd pool create meta 1
  ceph osd pool create data 1
  ceph fs new fs meta data
fi 2>&1
start osd 0
start mds a
retry 120 mds_is_active
