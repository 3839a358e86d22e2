campaign_needs = [base]
campaign_library = static_library(
  'campaign',
  'coordinator.cpp',
  'dispatcher.cpp',
  'journal_format.cpp',
  'ledger.cpp',
  'master.cpp',
  'plan.cpp',
  'quiescence.cpp',
  'share.cpp',
  'target.cpp',
  include_directories: headers,
  dependencies: campaign_needs,
)
campaign = declare_dependency(link_with: campaign_library, include_directories: headers, dependencies: campaign_needs)
