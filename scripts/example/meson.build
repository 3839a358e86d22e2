executable('stand-in', 'stand_in.cpp')
