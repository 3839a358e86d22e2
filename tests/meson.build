catch2 = dependency('catch2-with-main', required: false, include_type: 'system')
catch_flags = []
if catch2.found() and catch2.version().version_compare('>=3')
  catch_main = []
else
  catch2 = dependency('catch2', include_type: 'system')
  catch_flags = ['-DMPID_CATCH2_V2']
  catch_main = static_library('catch-main', 'unit/catch_main.cpp', dependencies: catch2, override_options: ['optimization=0'])
endif
catch = declare_dependency(
  link_with: catch_main,
  compile_args: catch_flags,
  include_directories: include_directories('.'),
  dependencies: catch2,
)

subdir('sim')
subdir('unit')
subdir('faults')
subdir('fuzz')
subdir('targets')
subdir('bench')
