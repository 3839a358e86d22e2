project(
  'symcc-mpid',
  'cpp',
  version: '0.1.0',
  meson_version: '>=0.61',
  # One compilation for each layer takes less than half the time. `-Dunity=off` suits small edits better.
  default_options: [
    'cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3', 'unity=on', 'unity_size=100',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-ffp-contract=off',  # The renewal schedule is defined bit for bit, without fused multiply-add.
  cpp.get_supported_arguments('-Wshadow=local', '-Wconversion', '-Wno-sign-conversion'),
  language: 'cpp',
)

subdir('src/mpi')
sodium = dependency('libsodium', include_type: 'system')
fmt = dependency('fmt', include_type: 'system')
spdlog = dependency('spdlog', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
cli11 = dependency('CLI11', include_type: 'system')
threads = dependency('threads')
dl = cpp.find_library('dl')  # glibc has it apart until 2.34.

headers = include_directories('include')

subdir('src')
subdir('scripts/example')
program = executable(
  'symcc-mpid',
  'src/cli/main.cpp',
  cpp_args: '-DMPID_VERSION="@0@"'.format(meson.project_version()),
  install: true,
  dependencies: [layer['cli'], layer['runtime']],
)

subdir('config')
subdir('docs')

if get_option('tests')
  subdir('tests')
endif
