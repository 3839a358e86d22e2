#!/bin/bash
# Shared files through one FUSE client per host: /mnt/bindfs, /mnt/bindfs-fwd, /mnt/sshfs.
# Needs access to /dev/fuse and: bindfs sshfs openssh-sftp-server socat.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/export
mkdir -p "$data" /mnt/{bindfs,bindfs-fwd,sshfs}

# Unauthenticated SFTP: acceptable only because the hub's network is private.
if ! listening 2222; then
  setsid socat "TCP-LISTEN:2222,bind=$HUB_IP,reuseaddr,fork,nodelay" \
    EXEC:/usr/lib/openssh/sftp-server </dev/null &>"$LAB/log/sftp" &
  retry 30 listening 2222
fi
for host in $(hosts); do
  on "$host" mountpoint -q /mnt/bindfs || on "$host" bindfs --no-allow-other "$data" /mnt/bindfs
  on "$host" mountpoint -q /mnt/bindfs-fwd ||
    on "$host" bindfs --no-allow-other --multithreaded --enable-lock-forwarding "$data" /mnt/bindfs-fwd
  on "$host" mountpoint -q /mnt/sshfs || on "$host" sshfs -o directport=2222 "hub:$data" /mnt/sshfs
done
