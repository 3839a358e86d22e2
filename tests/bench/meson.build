# Only scripts/bench builds these.
programs = {
  'empty_mpi': [mpich],
  'idler': [],
  'jitter': [proof],
  'litmus_baselines': [storage, mpich],
  'plain_publish': [base],
  'scale': [sim],
}
built = []
foreach name, needs : programs
  built += executable(name, name + '.cpp', cpp_args: '-DMPICH_SKIP_MPICXX', dependencies: needs, build_by_default: false)
endforeach
alias_target('bench-programs', built)
