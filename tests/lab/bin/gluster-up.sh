#!/bin/bash
# One GlusterFS brick on the hub; one FUSE client per host at /mnt/gluster.
# Needs root and: glusterfs-server glusterfs-client. Running it again restarts a dead brick.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
# shellcheck source=gluster.sh
. "$LAB_BIN/gluster.sh"

start_volume vol
mount_volume vol gluster
