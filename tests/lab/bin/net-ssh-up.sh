#!/bin/bash
# The server of net-ssh on each test host. From then on mpirun-lab launches over the lab's network.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"

serving() { [[ $(on "$1" ss -Hltn 'sport = :5140') ]]; }
for host in $(hosts); do
  serving "$host" || setsid "$LAB_BIN/on" "$host" "$LAB_BIN/net-ssh" --serve "$host" \
    </dev/null &>>"$LAB/log/net-ssh" &
done
for host in $(hosts); do retry 30 serving "$host"; done
touch "$LAB/etc/net-ssh"
