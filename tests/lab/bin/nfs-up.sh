#!/bin/bash
# Kernel NFS between guests: g4 serves, and the others mount. Every /mnt/nfs* shows the same files.
# Needs what guests-up.sh needs, and: nfs-kernel-server nfs-common. The lease and the grace period are 10 s.
# Running it again restarts a server that was stopped with `on g4 rpc.nfsd 0`, and remounts a dead client.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
server=g4
"$LAB_BIN/guests-up.sh" "${GUESTS[@]}" "$server"

# Version 3 locking needs rpcbind and statd on every party. Their state outlives a reboot, as on a real
# disk, so that statd can free the locks of a client that died.
rpc_services() {
  local state=$LAB/data/nfs/$1
  mkdir -p "$state"/{sm,sm.bak,v4recovery}
  touch "$state"/{etab,rmtab}
  in_guest "$1" <<SCRIPT
[[ ! -d /run/rpcbind ]] || exit 0
load $([[ $1 == "$server" ]] && echo nfsd || echo nfsv3 nfsv4)
mount --bind ${state@Q} /var/lib/nfs
mkdir /run/rpcbind
rpcbind
rpc.statd
SCRIPT
}
side_by_side rpc_services "${GUESTS[@]}" "$server"

start_server="rpc.nfsd --grace-time 10 --lease-time 10 4"
in_guest "$server" <<SCRIPT
if [[ ! -d /mnt/export ]]; then
  mount --mkdir -t tmpfs tmpfs /mnt/export
  mount -t nfsd nfsd /proc/fs/nfsd
  exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check $SUBNET.0/24:/mnt/export
  rpc.mountd
  # Version 4 lets clients reclaim their locks after a restart only if nfsdcld remembers them.
  mount --mkdir -t rpc_pipefs none /run/rpc_pipefs
  nice -n -20 nfsdcld --pipefsdir /run/rpc_pipefs --storagedir /run/nfsdcld
  # A starting server gives it one second to answer, so it must be watching for the server's pipe by then.
  until grep -qs '^inotify wd' /proc/\$(pgrep -nx nfsdcld)/fdinfo/*; do ((SECONDS < 60)); sleep 0.1; done
  echo 10 >/proc/sys/fs/nfs/nlm_grace_period
  $start_server
  # A new server has no locks to give back. Version 4 knows that from nfsdcld.
  echo Y >/proc/fs/lockd/nlm_end_grace
elif [[ \$(</proc/fs/nfsd/threads) == 0 ]]; then
  $start_server
  sm-notify -f   # Asks version 3 clients to reclaim theirs.
fi
SCRIPT

v3="-t nfs $server:/mnt/export -o nosharecache,vers=3"
v4="-t nfs $server:/ -o nosharecache,vers=4.2"
client() {
  in_guest "$1" <<SCRIPT
mount_once /mnt/nfs3 $v3
mount_once /mnt/nfs3-nocto $v3,nocto
mount_once /mnt/nfs3-nolock $v3,nolock
mount_once /mnt/nfs3-localflock $v3,local_lock=flock
mount_once /mnt/nfs3-localposix $v3,local_lock=posix
mount_once /mnt/nfs4 $v4
mount_once /mnt/nfs4-lookup $v4,lookupcache=none
mount_once /mnt/nfs4-nolock $v4,nolock
mount_once /mnt/nfs4-localflock $v4,local_lock=flock
mount_once /mnt/nfs4-localposix $v4,local_lock=posix
SCRIPT
}
side_by_side client "${GUESTS[@]}"

# New locks are refused or delayed until the server's grace periods are over.
in_guest "$server" <<'SCRIPT'
until grep -q Y /proc/fs/nfsd/v4_end_grace && grep -q Y /proc/fs/lockd/nlm_end_grace; do
  ((SECONDS < 60))
  sleep 0.5
done
SCRIPT
