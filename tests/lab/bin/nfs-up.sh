#!/bin/bash
# Kernel NFS server on the hub and one client per host; every /mnt/nfs* shows the same files.
# Needs a kernel with NFS: nfs-guest.sh provides one and calls this script.
# Running it again restarts a server that was stopped with `rpc.nfsd 0`.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
share=$LAB/data/nfs
declare -A options=(
  [nfs3]="vers=3"
  [nfs3-nolock]="vers=3,nolock"
  [nfs3-localflock]="vers=3,local_lock=flock"
  [nfs3-localposix]="vers=3,local_lock=posix"
  [nfs4]="vers=4.2"
  [nfs4-nolock]="vers=4.2,nolock"
  [nfs4-localflock]="vers=4.2,local_lock=flock"
  [nfs4-localposix]="vers=4.2,local_lock=posix"
)
# NFSv3 locking needs rpcbind and statd on every party, each with state of its own.
rpc_services='
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /var/lib/nfs
  mkdir -p /run/rpcbind /var/lib/nfs/sm /var/lib/nfs/sm.bak /var/lib/nfs/v4recovery
  touch /var/lib/nfs/etab /var/lib/nfs/rmtab
  rpcbind
  rpc.statd --no-notify'
mounts=
for name in "${!options[@]}"; do
  path=$share; [[ $name == nfs4* ]] && path=/
  mounts+="; mount -t nfs -o ${options[$name]},nosharecache,retry=0 hub:$path /mnt/$name"
done

nfsdcld_watches() { grep -qs '^inotify wd' "/proc/$(pgrep -nx nfsdcld)/fdinfo/"*; }

if ! mountpoint -q /proc/fs/nfsd; then
  mkdir -p "$share"
  for name in "${!options[@]}"; do mkdir -p "/mnt/$name"; done
  mount -t tmpfs tmpfs "$share"
  sh -ec "$rpc_services"
  mount -t nfsd nfsd /proc/fs/nfsd
  exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check "$SUBNET.0/24:$share"
  rpc.mountd
  # Version 4 lets clients reclaim their locks after a restart only if nfsdcld remembers them.
  mkdir /run/rpc_pipefs
  mount -t rpc_pipefs none /run/rpc_pipefs
  nice -n -20 nfsdcld --pipefsdir /run/rpc_pipefs
  # A starting server gives it one second to answer, so it must be watching for the server's pipe by then.
  retry 60 nfsdcld_watches
  echo 10 >/proc/sys/fs/nfs/nlm_grace_period
fi
if [[ $(</proc/fs/nfsd/threads) == 0 ]]; then
  rpc.nfsd --grace-time 10 --lease-time 10 4
  sm-notify -f   # Asks version 3 clients to reclaim theirs.
fi
for host in $(hosts); do
  on "$host" mountpoint -q /var/lib/nfs || on "$host" sh -ec "$rpc_services$mounts"
done
# New locks are refused or delayed until the server's grace periods are over.
retry 60 grep -q Y /proc/fs/nfsd/v4_end_grace
retry 60 grep -q Y /proc/fs/lockd/nlm_end_grace
