# It needs only the headers of node, so its tests and the reference pages build without the daemon.
cli_needs = [report, storage]
cli_library = static_library(
  'cli',
  'arguments.cpp',
  'command_line.cpp',
  'console.cpp',
  'help.cpp',
  'schedule.cpp',
  'settings_table.cpp',
  'status.cpp',
  'value_readers.cpp',
  'values.cpp',
  include_directories: headers,
  dependencies: [cli_needs, cli11],
)
cli = declare_dependency(link_with: cli_library, include_directories: headers, dependencies: cli_needs)

settings_reference = executable('settings-reference', 'reference_main.cpp', dependencies: cli)
