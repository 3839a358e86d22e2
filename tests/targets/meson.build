executable('graph', 'graph.cpp')
executable('transport_check', 'transport_check.cpp', dependencies: layer['mpi'], override_options: ['optimization=0'])
