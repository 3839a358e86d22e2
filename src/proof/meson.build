proof_needs = [base]
proof_library = static_library(
  'proof',
  'renewal_schedule.cpp',
  include_directories: headers,
  dependencies: proof_needs,
)
proof = declare_dependency(link_with: proof_library, include_directories: headers, dependencies: proof_needs)
