# One library for each folder, from the bottom up: what it may use, and its sources.
layers = [
  ['base', [], [fmt, sodium], ['digest', 'ending', 'ensure', 'guarantee', 'text']],
  ['proof', ['base'], [], [
    'applications', 'assessment', 'audit', 'capability', 'census', 'config', 'coordinator', 'data_scripts',
    'double_grants', 'evidence', 'experiment', 'experiments', 'fresh_lock_diagnosis', 'killed_holder', 'litmus',
    'lock_scripts', 'name_scripts', 'mount_checks', 'observation', 'own_mount', 'participant', 'phase_barrier',
    'renewal_schedule', 'ring', 'roll_call', 'scratch_names', 'task', 'topology', 'trial', 'witness', 'witness_client',
    'witness_disk', 'witness_proof',
  ]],
  ['campaign', ['base'], [], [
    'afl_protocol', 'bit_set', 'commit_tracker', 'coordinator', 'courier', 'coverage', 'diagnosis', 'dispatcher',
    'exporter', 'guide', 'history', 'journal_format', 'master', 'outputs', 'ownership', 'peer_waits', 'policy',
    'quiescence', 'recovery', 'replayer', 'run', 'shard', 'store', 'target', 'vetting', 'worker',
  ]],
  ['job', ['proof', 'campaign'], [], [
    'cleanup', 'closing', 'command_lease', 'exit_cause', 'guard_liaison', 'messages', 'observer', 'rank_core',
    'rank_tree', 'roles', 'root', 'workload',
  ]],
  ['report', ['proof', 'campaign'], [json], [
    'audit_json', 'audit_text', 'findings', 'guarantee_cures', 'guarantee_table', 'json_parts', 'lock_cures', 'situation',
    'hints', 'job_state', 'lock_table', 'suspect_host', 'record_json', 'record_stream', 'reporter', 'schedule_view',
    'guard_news', 'start_summary', 'status_json', 'status_text', 'wording', 'campaign_view', 'finding_json',
    'coverage_plot', 'job_list', 'record_reader', 'status_prometheus',
  ]],
  ['guard', ['job', 'report'], [], [
    'allocation', 'command_processes', 'core', 'daemon', 'environment', 'hydra', 'launch', 'mapped_files', 'open_mpi',
    'outcome', 'signal_relay', 'site', 'warden',
  ]],
  ['os', ['base'], [threads], [
    'blocking_worker', 'call_trace', 'clock', 'command_keeper', 'entropy', 'environment', 'environment_reader', 'file',
    'helper_process', 'host', 'keeper', 'parcel', 'process_table', 'record_file', 'signals', 'spawn', 'supervisor',
  ]],
  ['lockfs', ['os', 'proof'], [], [
    'fork_server', 'lock_process', 'mount_table', 'placement', 'probe', 'scratch_disk', 'shared_mapping', 'sweep',
    'witness_files',
  ]],
  ['store', ['os', 'job', 'report'], [], [
    'afl_queue', 'campaign_reader', 'corpus', 'folder_store', 'journal', 'seeds', 'state_folder', 'workspace',
  ]],
  ['mpi', ['os', 'job'], [], ['bootstrap', 'launcher', 'launcher_link', 'library', 'library_defaults', 'transport']],
  ['runtime', ['mpi', 'lockfs', 'store', 'guard'], [spdlog], [
    'coverage_target', 'daemon_process', 'disk_workers', 'guard_loop', 'guard_start', 'inbox', 'log', 'metrics_file',
    'rank_loop', 'rank_main', 'recorder', 'runner', 'store_workers', 'warden_link', 'warden_loop', 'witness_loop',
  ]],
  # Only main.cpp uses runtime, so the tests of cli and the reference pages build without the daemon.
  ['cli', ['report', 'os', 'store'], [spdlog], [
    'arguments', 'command_line', 'console', 'help', 'record_source', 'schedule', 'settings_table', 'status',
    'value_readers', 'values',
  ]],
]
private_needs = {
  'mpi': declare_dependency(compile_args: '-DMPID_MPIEXEC="@0@"'.format(mpiexec), dependencies: [mpi, dl]),
  'cli': cli11,
}

layer = {}
foreach row : layers
  needs = row[2]
  foreach lower : row[1]
    needs += layer[lower]
  endforeach
  sources = []
  foreach stem : row[3]
    sources += row[0] / stem + '.cpp'
  endforeach
  library = static_library(
    'mpid-' + row[0],
    sources,
    include_directories: headers,
    dependencies: [needs, private_needs.get(row[0], [])],
  )
  layer += {row[0]: declare_dependency(link_with: library, include_directories: headers, dependencies: needs)}
endforeach

subdir('cli')
