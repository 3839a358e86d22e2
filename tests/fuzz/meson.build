# scripts/fuzz links these with libFuzzer. Here they are only kept compiling.
static_library(
  'fuzz-targets',
  'journal_fuzz.cpp',
  'message_fuzz.cpp',
  'mount_table_fuzz.cpp',
  include_directories: '..',
  dependencies: base,
  override_options: ['optimization=0', 'unity=off'],
)
