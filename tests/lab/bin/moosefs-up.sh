#!/bin/bash
# MooseFS master and chunkserver on the hub; per host /mnt/moose (global locks) and
# /mnt/moose-local (same files, client-local locks). Running it again restarts a dead master.
# Needs root and: moosefs-master moosefs-chunkserver moosefs-client.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/moose
mkdir -p "$data"/{master,chunk,hdd} /mnt/moose /mnt/moose-local

if [[ ! -f $data/master.cfg ]]; then
  printf 'MFSM NEW' >"$data/master/metadata.mfs"
  echo "$SUBNET.0/24 / rw,alldirs,admin,maproot=0:0" >"$data/exports.cfg"
  echo "$data/hdd" >"$data/hdd.cfg"
  common=(WORKING_USER=root WORKING_GROUP=root LOCK_MEMORY=0 NICE_LEVEL=0)
  printf '%s\n' "${common[@]}" "DATA_PATH=$data/chunk" MASTER_HOST=hub \
    "HDD_CONF_FILENAME=$data/hdd.cfg" >"$data/chunk.cfg"
  printf '%s\n' "${common[@]}" "DATA_PATH=$data/master" \
    "EXPORTS_FILENAME=$data/exports.cfg" >"$data/master.cfg"
fi
{
  listening 9421 || mfsmaster -a -c "$data/master.cfg" start
  listening 9422 || mfschunkserver -c "$data/chunk.cfg" start
  for host in $(hosts); do
    mounted "$host" /mnt/moose || on "$host" mfsmount /mnt/moose -H hub
    mounted "$host" /mnt/moose-local ||
      on "$host" mfsmount /mnt/moose-local -H hub -o mfsnobsdlocks,mfsnoposixlocks
  done
} >>"$LAB/log/moose" 2>&1
