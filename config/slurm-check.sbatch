#!/bin/bash
# A pre-flight check: do locks in DIR exclude across these nodes? The batch log gets the table.
#
#     check=$(sbatch --parsable slurm-check.sbatch DIR [FLAGS...])
#     sbatch --dependency=afterok:$check --kill-on-invalid-dep=yes your-job.sbatch
#
# Mounts differ from node to node, so ask for as many as you can (-N), or name them (-w).
#SBATCH --job-name=lock-check
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --time=5

# Only the mpiexec of the program's own MPI library will do.
mpiexec=${MPIEXEC:-$(symcc-mpid --version | sed -n 's/^Launcher: //p')}
pmi=pmi2 layout=(-ppn 1)
if [[ $(symcc-mpid --version) == *"Open MPI"* ]]; then pmi=pmix layout=(--map-by ppr:1:node); fi
launcher=("${mpiexec:-mpiexec}" "${layout[@]}" -n "$SLURM_JOB_NUM_NODES")
# mpiexec sees only the first group of a heterogeneous job.
if [[ $SLURM_JOB_ID == "${SLURM_JOB_ID_HET_GROUP_0:-}" ]]; then
  launcher=(srun --mpi="$pmi" --het-group="0-$((SLURM_HET_SIZE - 1))")
fi

exec "${launcher[@]}" symcc-mpid check --metrics "check-$SLURM_JOB_ID.jsonl" "$@"
