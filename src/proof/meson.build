proof_needs = [base]
proof_library = static_library(
  'proof',
  'charter.cpp',
  'conductor.cpp',
  'duty.cpp',
  'evidence.cpp',
  'killed_holder.cpp',
  'ledger.cpp',
  'life_cycle.cpp',
  'litmus.cpp',
  'messages.cpp',
  'observation.cpp',
  'participant.cpp',
  'renewal_schedule.cpp',
  'ring.cpp',
  'roll_call.cpp',
  'topology.cpp',
  include_directories: headers,
  dependencies: proof_needs,
)
proof = declare_dependency(link_with: proof_library, include_directories: headers, dependencies: proof_needs)
