node_needs = [mpi, report, spdlog, storage, process]
node_library = static_library(
  'node',
  'campaign_disk.cpp',
  'campaign_master.cpp',
  'campaign_runner.cpp',
  'campaign_worker.cpp',
  'campaign_workload.cpp',
  'event_loop.cpp',
  'inbox.cpp',
  'job.cpp',
  'lane.cpp',
  'log.cpp',
  'muster.cpp',
  'node.cpp',
  'node_stop.cpp',
  'observer.cpp',
  'outlet.cpp',
  'recorder.cpp',
  'root.cpp',
  'terms.cpp',
  include_directories: headers,
  dependencies: node_needs,
)
node = declare_dependency(link_with: node_library, include_directories: headers, dependencies: node_needs)

# The launcher that belongs to the MPI library: plain `mpiexec` may be another MPI's.
mpiexec = mpich.get_variable(pkgconfig: 'exec_prefix') / 'bin/mpiexec.hydra'
guard_needs = [node, process, report]
guard_library = static_library(
  'guard',
  'guard_daemon.cpp',
  'guard_loop.cpp',
  'guard_output.cpp',
  cpp_args: '-DMPID_MPIEXEC="@0@"'.format(mpiexec),
  dependencies: guard_needs,
)
guard = declare_dependency(link_with: guard_library, dependencies: guard_needs)
