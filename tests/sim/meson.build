sim_library = static_library(
  'sim',
  'campaign_audit.cpp',
  'command.cpp',
  'coverage_target.cpp',
  'examples.cpp',
  'expectations.cpp',
  'fiber.cpp',
  'file_content.cpp',
  'file_names.cpp',
  'file_server.cpp',
  'file_system.cpp',
  'guarantee_invariants.cpp',
  'guard.cpp',
  'guard_invariants.cpp',
  'job.cpp',
  'noise.cpp',
  'process.cpp',
  'proof_invariants.cpp',
  'rank.cpp',
  'runner.cpp',
  'scenario.cpp',
  'store.cpp',
  'trace.cpp',
  'witness_invariants.cpp',
  'witness_mount.cpp',
  'witness_site.cpp',
  'world.cpp',
  include_directories: '..',
  dependencies: layer['guard'],
)
sim = declare_dependency(link_with: sim_library, include_directories: '..', dependencies: layer['guard'])

# A sanitizer makes each seed some thirty times slower.
seeds = get_option('b_sanitize') == 'none' ? '10000' : '500'
simulate = executable('simulate', 'main.cpp', dependencies: sim)
test('seeds', simulate, args: ['0', seeds], suite: 'sim', timeout: 300)
test('sites', simulate, args: ['site', '0', seeds], suite: 'sim', timeout: 300)
