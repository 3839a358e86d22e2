#!/bin/bash
# nfs-cases.sh BINARY OUT MOUNT:KINDS...
# Runs in the NFS guest, which is too slow to boot twice or to run Python.
# Each case leaves NAME.jsonl, NAME.err and NAME.status in OUT, for test_nfs.py to judge.
set -uo pipefail
binary=$1 out=$2 checks=("${@:3}")
bin=$(dirname "$0")/bin
# shellcheck source=bin/lib.sh
. "$bin/lib.sh"
[[ ${IN_HUB:-} ]] || exec "$bin/hub" "$0" "$@"

# job NAME ARGUMENTS...: one rank on each host.
job() {
  local name=$1
  shift
  "$bin/mpirun-lab" -hosts h1,h2 -n 2 "$binary" "$@" >"$out/$name.jsonl" 2>"$out/$name.err"
  echo $? >"$out/$name.status"
}

proofs() { grep -cs symcc-qualification "$out/$1.jsonl"; }

# await_proofs NAME MORE: until the job has finished MORE generations than now, or has ended.
await_proofs() {
  local goal=$(($(proofs "$1") + $2))
  until [[ -f $out/$1.status ]] || (($(proofs "$1") + 0 >= goal)); do sleep 2; done
}

check_every_mount() {
  for check in "${checks[@]}"; do
    job "$check" "/mnt/${check%:*}" --locks "${check#*:}" --interval 10ms --generations 1 \
      --probe-timeout 100 --local-probe-timeout 60
  done
}

# One job on each version lives through a quick restart, and then meets a server that stays down.
restart_the_server() {
  for version in nfs3 nfs4; do
    job "$version-restart" "/mnt/$version" --interval 3 --probe-timeout 50 --local-probe-timeout 50 \
      --shutdown-grace 2 &
  done
  for version in nfs3 nfs4; do await_proofs "$version-restart" 1; done
  rpc.nfsd 0
  "$bin/nfs-up.sh"
  for version in nfs3 nfs4; do
    await_proofs "$version-restart" 2
    cp "$out/$version-restart.jsonl" "$out/$version-restarted.jsonl"
  done
  rpc.nfsd 0
  wait
}

check_every_mount
restart_the_server
