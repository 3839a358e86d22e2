#!/bin/bash
# Stop the whole lab: the kernel ends everything in the hub's PID namespace. Logs stay in $LAB/log.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
if pid=$(hub_pid); then
  kill -KILL "$pid"
  retry 60 test ! -e "/proc/$pid"
fi
rm -rf "${LAB:?}"/{hub.pid,hosts,guests,ready,etc,data}
