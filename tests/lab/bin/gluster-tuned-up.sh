#!/bin/bash
# A GlusterFS volume with its caches turned off, on each test host: /mnt/gluster-tuned, where the kernel's
# page cache still gives stale data, and /mnt/gluster-direct, which has direct I/O too.
# Needs what gluster-up.sh needs.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
# shellcheck source=gluster.sh
. "$LAB_BIN/gluster.sh"

options=()
for cache in quick-read io-cache stat-prefetch open-behind write-behind; do
  options+=("performance.$cache" off)
done
start_volume tuned "${options[@]}"
mount_volume tuned gluster-tuned --attribute-timeout=0
mount_volume tuned gluster-direct --attribute-timeout=0 --entry-timeout=0 --direct-io-mode=enable
