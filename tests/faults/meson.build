# Fortified headers would define the very functions that this library replaces.
shared_module('faults', 'calls.cpp', 'locks.cpp', 'plan.cpp',
  cpp_args: ['-U_FORTIFY_SOURCE'],
  dependencies: dl)
