mpi_needs = [base, threads]
mpi_library = static_library(
  'mpi-adapter',
  'launcher.cpp',
  'transport.cpp',
  'version.cpp',
  cpp_args: '-DMPICH_SKIP_MPICXX',
  include_directories: headers,
  dependencies: [mpi_needs, mpich],
)
mpi = declare_dependency(link_with: mpi_library, include_directories: headers, dependencies: mpi_needs)
