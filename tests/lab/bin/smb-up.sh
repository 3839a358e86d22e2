#!/bin/bash
# Samba on the hub, and the kernel's client in each guest. Every /mnt/smb* shows the same files.
# Needs what guests-up.sh needs, and: samba. Running it again restarts a dead server.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/smb
mkdir -p "$data/share" "$LAB/log/smb" /run/samba

# Anyone may write as root: acceptable only because the hub's network is private.
[[ -f $data/smb.conf ]] || cat >"$data/smb.conf" <<CONF
[global]
interfaces = $HUB_IP/24
bind interfaces only = yes
smb ports = 445
disable netbios = yes
multicast dns register = no
server multi channel support = no
load printers = no
disable spoolss = yes
map to guest = Bad User
guest account = root
log file = $LAB/log/smb/smbd
$(for name in {state,cache,lock,pid}\ directory {private,binddns,ncalrpc}\ dir; do echo "$name = /run/samba"; done)
[share]
path = $data/share
guest ok = yes
read only = no
CONF
mountpoint -q /var/log/samba || mount --bind "$LAB/log/smb" /var/log/samba
listening 445 || smbd -D -s "$data/smb.conf"
"$LAB_BIN/guests-up.sh"
retry 60 listening 445

# nosharesock keeps each mount a client of its own. Without its ciphers, cifs says "No such device".
share="-i -t cifs //hub/share -o ip=$HUB_IP,username=lab,password=,nosharesock,vers=3.1.1"
client() {
  in_guest "$1" <<SCRIPT
load cifs nls_utf8 cmac hmac sha512_generic ccm gcm ctr ecb ghash-generic
mount_once /mnt/smb $share
mount_once /mnt/smb-loose $share,cache=loose
mount_once /mnt/smb-none $share,cache=none,actimeo=0
mount_once /mnt/smb-nobrl $share,nobrl
SCRIPT
}
side_by_side client "${GUESTS[@]}"
