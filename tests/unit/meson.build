# One executable for each layer. The tests' own code is not worth optimising: it takes longer to build than to run.
unit_tests = {
  'base': [layer['base'], ['time', 'wire']],
  'campaign': [layer['campaign'], [
    'afl_protocol', 'courier', 'coverage', 'diagnosis', 'digest_table', 'journal_format', 'master', 'ownership',
    'quiescence', 'run', 'target', 'vetting',
  ]],
  'cli': [layer['cli'], ['command_line']],
  'guard': [layer['guard'], ['launch']],
  'job': [sim, [
    'broken_targets', 'campaigns', 'cleanup', 'guarantees', 'guarded', 'guided_campaigns', 'life_cycle', 'messages',
    'rank_tree', 'roles', 'traces', 'verdicts', 'wardens',
  ]],
  'lockfs': [layer['lockfs'], ['mount_table', 'scratch_disk', 'sweep']],
  'os': [layer['os'], ['blocking_worker', 'supervisor']],
  'proof': [layer['proof'], [
    'capability', 'coordinator', 'double_grants', 'litmus', 'observation', 'participant', 'phase_barrier',
    'renewal_schedule', 'topology',
  ]],
  'report': [layer['report'], ['for_people', 'hints', 'record_stream']],
  'runtime': [layer['runtime'], ['campaign_threads', 'recorder']],
  'store': [layer['store'], ['campaign_state', 'seeds']],
}

foreach name, parts : unit_tests
  sources = []
  foreach stem : parts[1]
    sources += name / stem + '_test.cpp'
  endforeach
  test(
    name,
    executable(name + '-test', sources, dependencies: [parts[0], catch], override_options: ['optimization=0']),
    env: {'TRACES': meson.project_source_root() / 'tests/traces'},
    suite: 'unit',
    timeout: 300,
  )
endforeach
