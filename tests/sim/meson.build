sim_library = static_library(
  'sim',
  'file_system.cpp',
  'invariants.cpp',
  'noise.cpp',
  'scenario.cpp',
  'trace.cpp',
  'world.cpp',
  include_directories: '..',
  dependencies: node,
)
sim = declare_dependency(link_with: sim_library, include_directories: '..', dependencies: node)

# A sanitizer makes each seed some thirty times slower.
seeds = get_option('b_sanitize') == 'none' ? '10000' : '500'
test('seeds', executable('simulate', 'main.cpp', dependencies: sim), args: ['0', seeds], suite: 'sim', timeout: 300)
