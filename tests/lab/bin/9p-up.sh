#!/bin/bash
# The 9P server diod on the hub; the kernel's client in each guest at /mnt/9p, and with cache=loose at
# /mnt/9p-loose. Needs what guests-up.sh needs, and: diod.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/9p
mkdir -p "$data"

# No authentication: acceptable only because the hub's network is private.
if ! listening 564; then
  setsid diod -f -n -c /dev/null -l "$HUB_IP:564" -e "$data" </dev/null &>"$LAB/log/diod" &
fi
"$LAB_BIN/guests-up.sh"
retry 30 listening 564

share="-i -t 9p $HUB_IP -o trans=tcp,version=9p2000.L,aname=${data@Q},uname=root,access=user"
client() {
  in_guest "$1" <<SCRIPT
load 9p 9pnet_fd
mount_once /mnt/9p $share
mount_once /mnt/9p-loose $share,cache=loose
SCRIPT
}
side_by_side client "${GUESTS[@]}"
