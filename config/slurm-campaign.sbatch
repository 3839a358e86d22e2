#!/bin/bash
# A SymCC campaign that stops in good order before each time limit, and requeues itself to resume.
#
#     sbatch slurm-campaign.sbatch -i SEEDS -o DIR [FLAGS...] -- TARGET [ARGS...]
#     symcc-mpid status campaign-JOBID.jsonl
#
# It ends for good when it runs out of work, reaches a limit, fails or is cancelled, or after MAX_STARTS starts.
# While DIR is in use, it tries again for LOCK_WAIT seconds.
#SBATCH --job-name=campaign
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Without B: the signal goes to the ranks, and not to this shell.
#SBATCH --signal=TERM@300

# Only the mpiexec of the program's own MPI library will do.
mpiexec=${MPIEXEC:-$(symcc-mpid --version | sed -n 's/^Launcher: //p')}
launcher=("${mpiexec:-mpiexec}" -n "$SLURM_NTASKS")
pmi=pmi2
if [[ $(symcc-mpid --version) == *"Open MPI"* ]]; then
  pmi=pmix
  # Its mpiexec takes Slurm's signals for an abort.
  [[ -n ${MPIEXEC:-} ]] || launcher=(srun --mpi=pmix)
fi
# mpiexec sees only the first group of a heterogeneous job.
if [[ $SLURM_JOB_ID == "${SLURM_JOB_ID_HET_GROUP_0:-}" ]]; then
  launcher=(srun --mpi="$pmi" --het-group="0-$((SLURM_HET_SIZE - 1))")
fi
metrics=campaign-$SLURM_JOB_ID.jsonl

# A flag beats its variable, so what the variable requires is added to the flag.
required=${SYMCC_SHARED_STATE_REQUIRE,,}
required=cross-host,${required/none/}

# A requeue would revive even a cancelled job. Only a cancellation sends TERM to this shell.
cancelled=false
trap 'cancelled=true' TERM

# The verdict tells why the job stopped, which the exit status does not.
verdict_has() { symcc-mpid status --json "$metrics" | grep -qE "$1"; }

# After SIGKILL or a node's death, the file system keeps the dead job's lock for a while.
while true; do
  "${launcher[@]}" symcc-mpid run --require "$required" --metrics "$metrics" "$@"
  status=$?
  if ((status != 65 || SECONDS >= ${LOCK_WAIT:-360})) || ! verdict_has '"category":"in_use"'; then break; fi
  $cancelled || sleep 10
  if $cancelled; then break; fi
done

if ! $cancelled && ((${SLURM_RESTART_COUNT:-0} + 1 < ${MAX_STARTS:-10})) &&
  verdict_has '"stop_reason":"(signal|wall_timeout)"'; then
  # The job id of an array's last task is that of the whole array.
  task=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
  scontrol requeue "${task:-$SLURM_JOB_ID}"
fi
exit "$status"
