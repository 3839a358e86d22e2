#!/bin/bash
# Guards each task of a job array. A task has one node, so it proves its locks against a witness, which
# must run on a host outside the array: see symcc-mpid-witness@.service.
#
#     sbatch slurm-array.sbatch DIR [FLAGS...] -- ./application ARGS...
#     symcc-mpid status array-JOBID-*.jsonl
#
# A task on a node with local locks exits 65, and its command never starts.
#SBATCH --job-name=guarded-array
#SBATCH --array=1-24
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --time=60

# A flag beats its variable, so what the variable requires is added to the flag.
required=${SYMCC_SHARED_STATE_REQUIRE,,}
required=cross-host,${required/none/}

exec symcc-mpid guard --require "$required" --metrics "array-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.jsonl" "$@"
