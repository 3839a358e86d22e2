storage_needs = [proof, threads]
storage_library = static_library(
  'storage',
  'call_trace.cpp',
  'entropy.cpp',
  'file.cpp',
  'lock_process.cpp',
  'mount_table.cpp',
  'probe.cpp',
  'scratch_disk.cpp',
  include_directories: headers,
  dependencies: storage_needs,
)
storage = declare_dependency(link_with: storage_library, include_directories: headers, dependencies: storage_needs)
