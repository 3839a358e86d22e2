process_needs = [base]
process_library = static_library(
  'process',
  'channel.cpp',
  'keeper.cpp',
  'launch.cpp',
  'spawn.cpp',
  'supervisor.cpp',
  include_directories: headers,
  dependencies: process_needs,
)
process = declare_dependency(link_with: process_library, include_directories: headers, dependencies: process_needs)
