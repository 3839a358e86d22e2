# One executable for each layer. The tests' own code is not worth optimising: it takes longer to build than to run.
unit_tests = {
  'campaign': [
    campaign,
    files(
      'campaign/journal_format_test.cpp',
      'campaign/plan_test.cpp',
      'campaign/quiescence_test.cpp',
      'campaign/simulation_test.cpp',
      'campaign/simulator.cpp',
      'campaign/target_test.cpp',
    ),
  ],
  'cli': [cli, files('cli/command_line_test.cpp')],
  'node': [sim, files('node/campaign_workload_test.cpp', 'node/threads_test.cpp', 'node/verdicts_test.cpp')],
  'process': [process, files('process/supervisor_test.cpp')],
  'proof': [
    proof,
    files(
      'proof/messages_test.cpp',
      'proof/observation_test.cpp',
      'proof/participant_test.cpp',
      'proof/renewal_schedule_test.cpp',
      'proof/topology_test.cpp',
    ),
  ],
  'report': [report, files('report/for_people_test.cpp', 'report/history_test.cpp')],
  'storage': [
    storage,
    files(
      'storage/campaign_state_test.cpp',
      'storage/mount_table_test.cpp',
      'storage/scratch_disk_test.cpp',
      'storage/seeds_test.cpp',
    ),
  ],
}

foreach layer, parts : unit_tests
  test(
    layer,
    executable(
      layer + '-test',
      parts[1],
      dependencies: [parts[0], catch],
      override_options: ['optimization=0'],
    ),
    suite: 'unit',
    timeout: 300,
  )
endforeach
