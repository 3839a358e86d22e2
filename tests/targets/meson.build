executable('graph', 'graph.cpp')
