settings_reference = executable('settings-reference', 'reference_main.cpp', dependencies: layer['cli'])
