#!/bin/bash
# NFS-Ganesha on the hub, version 4 only; the kernel's client in each guest at /mnt/ganesha.
# Needs what guests-up.sh needs, and: nfs-ganesha nfs-ganesha-vfs. $LAB must be on a file system with file
# handles, such as ext4 or XFS. The lease and the grace period are 15 s. Running it again restarts the server
# if it is dead.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/ganesha
mkdir -p "$data"/{share,recovery}

cat >"$data/ganesha.conf" <<CONF
NFS_CORE_PARAM {
  Bind_addr = $HUB_IP; Protocols = 4; Enable_NLM = false; Enable_RQUOTA = false; Enable_UDP = false;
}
NFS_KRB5 { Active_krb5 = false; }
NFSV4 { Lease_Lifetime = 15; Grace_Period = 15; RecoveryRoot = "$data/recovery"; Only_Numeric_Owners = true; }
EXPORT {
  Export_Id = 1; Path = "$data/share"; Pseudo = /share; Protocols = 4; SecType = sys;
  Access_Type = RW; Squash = No_Root_Squash; FSAL { Name = VFS; }
}
CONF
listening 2049 || ganesha.nfsd -f "$data/ganesha.conf" -L "$LAB/log/ganesha" -p /run/ganesha.pid
"$LAB_BIN/guests-up.sh"
retry 60 listening 2049

client() {
  in_guest "$1" <<SCRIPT
load nfsv4
mount_once /mnt/ganesha -i -t nfs4 -o vers=4.2,addr=$HUB_IP,clientaddr=$(guest_ip "$1") hub:/share
flock /mnt/ganesha/.$1 rm /mnt/ganesha/.$1   # Blocks until the grace period is over.
SCRIPT
}
side_by_side client "${GUESTS[@]}"
