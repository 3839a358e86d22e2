base_needs = [fmt, sodium]
base_library = static_library(
  'base',
  'digest.cpp',
  'ending.cpp',
  'ensure.cpp',
  'text.cpp',
  include_directories: headers,
  dependencies: base_needs,
)
base = declare_dependency(link_with: base_library, include_directories: headers, dependencies: base_needs)
