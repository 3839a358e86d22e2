#!/bin/bash
# nfs-cases.sh BUILD OUT MOUNT:KINDS...
# Runs in the NFS guest, which is too slow to boot twice or to run Python.
# Each case leaves NAME.jsonl, NAME.err and NAME.status in OUT, for test_nfs.py to judge.
set -uo pipefail
build=$1 out=$2 checks=("${@:3}")
bin=$(dirname "$0")/bin
# shellcheck source=bin/lib.sh
. "$bin/lib.sh"
[[ ${IN_HUB:-} ]] || exec "$bin/hub" "$0" "$@"

# job NAME ARGUMENTS...: RANKS ranks, by default one on each host.
job() {
  local name=$1
  shift
  "$bin/mpirun-lab" -hosts h1,h2 -n "${RANKS:-2}" "$build/symcc-mpid" "$@" \
    >"$out/$name.jsonl" 2>"$out/$name.err"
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

# Process ids only grow in so short a life, so a parent is listed before its children.
descendants() {
  ps -eo pid=,ppid= --sort=pid | awk -v top="$1" '$2 == top || $2 in found { found[$1]; print $1 }'
}

# kill_and_resume VERSION: a campaign over 60 inputs, killed after 15 runs. The other host reads the corpus.
kill_and_resume() {
  local log=$out/$1.runs corpus=/mnt/$1/corpus-$1 seeds=$out/seeds victims
  local command=(run -i "$seeds" -o "$corpus" --max-idle 0 --probe-timeout 100 --lease-ttl 300
    --local-probe-timeout 60 -- "$build/tests/targets/graph" 60 3)
  mkdir -p "$seeds"
  printf 0 >"$seeds/0"
  touch "$log"
  RANKS=4 job "$1-killed" "${command[@]}" 500 "$log" &
  until [[ -f $out/$1-killed.status ]] || (($(wc -l <"$log") >= 15)); do sleep 1; done
  mapfile -t victims < <(descendants $!)
  kill -STOP "${victims[@]}" 2>/dev/null
  kill -KILL "${victims[@]}" 2>/dev/null
  wait
  cp "$log" "$out/$1-killed.runs"
  RANKS=3 job "$1-resumed" "${command[@]}" 0 "$log"
  on h2 cp -r "$corpus" "$out/$1.corpus"
}

check_every_mount
for version in nfs3 nfs4; do kill_and_resume "$version"; done
restart_the_server
