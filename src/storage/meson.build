storage_needs = [proof, campaign, threads]
storage_library = static_library(
  'storage',
  'call_trace.cpp',
  'claim.cpp',
  'corpus.cpp',
  'entropy.cpp',
  'file.cpp',
  'journal.cpp',
  'lock_process.cpp',
  'mount_table.cpp',
  'probe.cpp',
  'record_file.cpp',
  'scratch_disk.cpp',
  'seeds.cpp',
  'state_folder.cpp',
  'workspace.cpp',
  include_directories: headers,
  dependencies: storage_needs,
)
storage = declare_dependency(link_with: storage_library, include_directories: headers, dependencies: storage_needs)
