#!/bin/bash
# Slurm with slurmctld and munged on the hub and one slurmd per test host.
# Needs root and: slurmctld slurmd slurm-client munge. Use it as: hub sbatch ..., hub srun ...
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
data=$LAB/data/slurm
mkdir -p "$data"/{etc,state} /run/munge
nodes=$(hosts | paste -sd,)

if [[ ! -S /run/munge/munge.socket.2 ]]; then
  (umask 077; head -c 128 /dev/urandom >"$data/munge.key")
  munged --force --key-file="$data/munge.key" --seed-file="$data/munge.seed" \
    --log-file="$LAB/log/munged" --pid-file=/run/munge/munged.pid
fi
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
SlurmdSpoolDir=$data/spool-%n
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
for host in $(hosts); do
  mkdir -p "$data/spool-$host"
  on "$host" mountpoint -q /etc/slurm || on "$host" mount --bind "$data/etc" /etc/slurm
  [[ $(on "$host" ss -Hltn 'sport = :6818') ]] || on "$host" slurmd
done
all_ready() { (($(sinfo -hN -o %t | grep -cE '^(idle|alloc|mix)$') == $(hosts | wc -l))); }
retry 30 all_ready
