report_needs = [proof, json]
report_library = static_library(
  'report',
  'hints.cpp',
  'history.cpp',
  'job_state.cpp',
  'lock_table.cpp',
  'odd_host.cpp',
  'record_json.cpp',
  'reporter.cpp',
  'schedule_view.cpp',
  'status_export.cpp',
  'status_text.cpp',
  'wording.cpp',
  include_directories: headers,
  dependencies: report_needs,
)
report = declare_dependency(link_with: report_library, include_directories: headers, dependencies: report_needs)
