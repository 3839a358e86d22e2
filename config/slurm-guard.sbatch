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

# With exec, a signal to the batch shell (sbatch --signal=B:USR1@300) reaches the application.
exec symcc-mpid guard --require "$required" --metrics "guard-$SLURM_JOB_ID.jsonl" "$@"
