#!/bin/bash
# Runs an application for as long as locks in DIR exclude across its nodes.
#
#     sbatch slurm-guard.sbatch DIR [FLAGS...] -- srun ./application ARGS...
#     symcc-mpid status guard-JOBID.jsonl
#
# The application keeps all its tasks: the daemon overlaps them, with one rank a node.
#SBATCH --job-name=guarded
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=60

# A flag beats its variable, so what the variable requires is added to the flag.
required=${SYMCC_SHARED_STATE_REQUIRE,,}
required=cross-host,${required/none/}

# In a process group of its own, guard gets a signal to this shell's group only once: from the trap below.
set -m
symcc-mpid guard --require "$required" --metrics "guard-$SLURM_JOB_ID.jsonl" "$@" &
guard=$!
set +m

# A signal to the batch shell (sbatch --signal=B:USR1@300) goes on to guard, and so to the application.
for signal in $(compgen -A signal SIG); do
  # shellcheck disable=SC2064  # Each trap has its own signal.
  [[ $signal =~ KILL|STOP|CHLD|JUNK ]] || trap "kill -s $signal \$guard 2>/dev/null" "$signal"
done
while kill -0 "$guard" 2>/dev/null; do wait "$guard"; done # A signal interrupts the wait.
wait "$guard"
status=$? guard=
((status == 70)) || exit "$status"

# Guard notices a dead node long before Slurm does, and Slurm requeues only a job that still runs. So while a
# node does not answer, stay for as long as Slurm may take to find out. A cancellation ends the wait.
groups=()
[[ $SLURM_JOB_ID != "${SLURM_JOB_ID_HET_GROUP_0:-}" ]] || groups=(--het-group="0-$((SLURM_HET_SIZE - 1))")
patience=$(scontrol show config | awk '$1 == "SlurmdTimeout" { print 2 * $3 }')
SECONDS=0
until SLURM_OVERLAP=1 timeout -k 5 20 srun "${groups[@]}" --chdir=/ true &>/dev/null; do
  if ((SECONDS >= ${patience:-0})) || [[ $(squeue -hj "$SLURM_JOB_ID" -o %T) != RUNNING* ]]; then break; fi
  echo "a node does not answer; waiting for Slurm to requeue the job" >&2
  sleep 10
done
exit "$status"
