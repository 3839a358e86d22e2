node_needs = [storage]
node_library = static_library(
  'node',
  'inbox.cpp',
  'lane.cpp',
  'node.cpp',
  'node_stop.cpp',
  'observer.cpp',
  'root.cpp',
  'terms.cpp',
  include_directories: headers,
  dependencies: node_needs,
)
node = declare_dependency(link_with: node_library, include_directories: headers, dependencies: node_needs)
