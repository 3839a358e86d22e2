executable('branches', 'branches.cpp', override_options: ['optimization=0'])
executable('graph', 'graph.cpp')
executable('transport_check', 'transport_check.cpp', dependencies: layer['mpi'], override_options: ['optimization=0'])
