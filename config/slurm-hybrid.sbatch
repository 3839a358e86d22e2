#!/bin/bash
# AFL++ and a guided SymCC campaign side by side, each feeding the other.
#
#     sbatch slurm-hybrid.sbatch SEEDS WORK SYMCC_BUILD AFL_BUILD [ARGS...]
#     symcc-mpid status hybrid-JOBID.jsonl
#
# WORK is a shared folder. It gets the campaign in corpus/, and the queues of both in sync/. The same command
# resumes both. Each node runs one afl-fuzz, on the core that its master leaves idle.
#SBATCH --job-name=hybrid
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --time=4:00:00
# Without B: the signal goes to the ranks and the fuzzers, and not to this shell.
#SBATCH --signal=TERM@300

seeds=$1 work=$2 symcc_build=$3 afl_build=${4:?usage: SEEDS WORK SYMCC_BUILD AFL_BUILD [ARGS...]}
shift 4
mkdir -p "$work/sync" || exit

# By default afl-fuzz looks at its peers only twice an hour.
export AFL_SYNC_TIME=1 AFL_IMPORT_FIRST=1 AFL_AUTORESUME=1
# It may not change a compute node, nor choose its own core.
export AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1
# The two steps share the nodes.
export SLURM_OVERLAP=1

# Only the main instance reads the campaign's queue, and the others read the main one's.
# shellcheck disable=SC2317  # The tasks of srun call it.
fuzz() {
  local role=-S
  ((SLURM_PROCID > 0)) || role=-M
  # It rewrites its input for every run, which is no work for a shared disk.
  AFL_TMPDIR=$(mktemp -d) || exit
  export AFL_TMPDIR
  trap 'rm -rf "$AFL_TMPDIR"' EXIT
  trap : TERM  # afl-fuzz gets it too, and this shell passes on how that ends.
  afl-fuzz "$role" "afl-$SLURM_PROCID" "$@"
}
export -f fuzz
srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --output="afl-%j-%t.log" \
  bash -c 'fuzz "$@"' - -i "$seeds" -o "$work/sync" -- "$afl_build" "$@" &
fuzzers=$!

# Only the mpiexec of the program's own MPI library will do.
mpiexec=${MPIEXEC:-$(symcc-mpid --version | sed -n 's/^Launcher: //p')}
launcher=("${mpiexec:-mpiexec}" -n "$SLURM_NTASKS")
# Open MPI's would take Slurm's signal for an abort.
if [[ -z ${MPIEXEC:-} && $(symcc-mpid --version) == *"Open MPI"* ]]; then launcher=(srun --mpi=pmix); fi
"${launcher[@]}" symcc-mpid run --require cross-host --metrics "hybrid-$SLURM_JOB_ID.jsonl" \
  -i "$seeds" -o "$work/corpus" --coverage-target "$afl_build" --afl-sync "$work/sync" -- "$symcc_build" "$@"
status=$?

# TERM to srun would kill the fuzzers outright. Their step may not have started yet.
while kill -0 "$fuzzers" 2>/dev/null; do
  scancel --quiet --signal=TERM "$SLURM_JOB_ID"
  sleep 1
done
wait "$fuzzers" || echo "An afl-fuzz has failed: see afl-$SLURM_JOB_ID-*.log" >&2
exit "$status"
