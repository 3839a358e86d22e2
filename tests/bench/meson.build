# Only scripts/bench builds these.
programs = {
  'empty_mpi': [mpi],
  'idler': [],
  'jitter': [layer['proof']],
  'litmus_baselines': [layer['lockfs'], mpi],
  'plain_publish': [layer['base']],
  'scale': [sim],
  'start_up': [sim],
  'writer': [],
}
built = []
foreach name, needs : programs
  built += executable(name, name + '.cpp', dependencies: needs, build_by_default: false)
endforeach
alias_target('bench-programs', built)
