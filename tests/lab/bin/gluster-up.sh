#!/bin/bash
# One GlusterFS brick on the hub; one FUSE client per host at /mnt/gluster.
# Needs root and: glusterfs-server glusterfs-client. Running it again restarts a dead brick.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/gluster
mkdir -p "$data"/{state,brick} "$LAB/log/gluster" /run/gluster /mnt/gluster
mountpoint -q /var/lib/glusterd || mount --bind "$data/state" /var/lib/glusterd
mountpoint -q /var/log/glusterfs || mount --bind "$LAB/log/gluster" /var/log/glusterfs
g() { gluster --mode=script "$@" >/dev/null; }

g volume list 2>/dev/null || { glusterd -p /run/glusterd.pid; retry 30 g volume list; }
g volume info vol 2>/dev/null || g volume create vol "hub:$data/brick" force
g volume start vol force
for host in $(hosts); do
  on "$host" grep -q " /mnt/gluster " /proc/mounts && continue   # mountpoint fails while the brick is down
  on "$host" glusterfs --volfile-server=hub --volfile-id=vol \
    --log-file="$LAB/log/gluster/$host.log" /mnt/gluster
  retry 30 on "$host" stat /mnt/gluster/.
done
