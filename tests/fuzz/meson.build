# scripts/fuzz links these with libFuzzer. Here they are only kept compiling.
foreach decoder : ['journal', 'message', 'mount_table']
  static_library(
    decoder + '-fuzz',
    decoder + '_fuzz.cpp',
    include_directories: '..',
    dependencies: layer['base'],
    override_options: ['optimization=0'],
  )
endforeach
