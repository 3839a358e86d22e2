# One library for each layer, from the bottom up. Each links only what it may use.
subdir('base')
subdir('proof')
subdir('campaign')
subdir('storage')
subdir('process')
subdir('report')
subdir('node')
subdir('cli')
