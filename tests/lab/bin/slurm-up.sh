#!/bin/bash
# slurm-up.sh [NODE...]: slurmctld and munged on the hub, and slurmd on each NODE, by default each test host.
# Needs root and: slurmctld slurmd slurm-client munge. Use it as: hub sbatch ..., hub srun ...
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/slurm
mkdir -p "$data"/{etc,state} /run/munge
# shellcheck disable=SC2046  # Names of hosts have no blanks.
(($#)) || set -- $(hosts)
nodes=$(IFS=,; echo "$*")

[[ -f $data/munge.key ]] || (umask 077; head -c 128 /dev/urandom >"$data/munge.key")
munged=(munged --force --key-file="$data/munge.key" --seed-file=/run/munge/seed --pid-file=/run/munge/munged.pid)
[[ -S /run/munge/munge.socket.2 ]] || "${munged[@]}" --log-file="$LAB/log/munged"
[[ -f $data/etc/slurm.conf ]] || cat >"$data/etc/slurm.conf" <<CONF
ClusterName=lab
SlurmctldHost=hub
SlurmUser=root
AuthType=auth/munge
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
# Only the backfill scheduler starts heterogeneous jobs, by default every 30 s.
SchedulerParameters=batch_sched_delay=0,bf_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
StateSaveLocation=$data/state
SlurmdSpoolDir=/run/spool-%n
# Test hosts share /tmp, where PMIx makes a folder of one name on each.
TmpFS=/run/spool-%n
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd-%n.pid
SlurmctldLogFile=$LAB/log/slurmctld
SlurmdLogFile=$LAB/log/slurmd-%n
NodeName=$nodes CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
# slurmd insists on a cgroup plugin; v1 loads without systemd and stays unused.
echo CgroupPlugin=cgroup/v1 >"$data/etc/cgroup.conf"
mountpoint -q /etc/slurm || mount --bind "$data/etc" /etc/slurm
[[ $(ss -Hltn 'sport = :6817') ]] || slurmctld
for host; do
  on "$host" mkdir -p "/run/spool-$host" /run/munge
  # Test hosts share the hub's /run, and guests have their own.
  on "$host" test -S /run/munge/munge.socket.2 || on "$host" "${munged[@]}" --log-file="$LAB/log/munged-$host"
  on "$host" mountpoint -q /etc/slurm || on "$host" mount --bind "$data/etc" /etc/slurm
  [[ $(on "$host" ss -Hltn 'sport = :6818') ]] || on "$host" slurmd
done
all_ready() { (($(sinfo -hN -o %t | grep -cE '^(idle|alloc|mix)$') == $1)); }
retry 60 all_ready $#
