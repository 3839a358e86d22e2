# Finds the library that the option `mpi` names, and the mpiexec that belongs to it. Meson's own dependency('mpi') takes
# whichever comes first, and plain `mpiexec` may be another library's.
choice = get_option('mpi')
package = dependency(choice, method: 'pkg-config', include_type: 'system', required: false)
if package.found()
  mpi = package
  mpi_programs = package.get_variable(pkgconfig: 'exec_prefix', default_value: '/usr') / 'bin'
else
  wrapper = find_program(choice, required: false)
  if not wrapper.found()
    error('"@0@" is neither a pkg-config package nor a program. '.format(choice) +
          'Name your MPI, as in -Dmpi=ompi for Open MPI, or -Dmpi=mpicc after `module load`.')
  endif
  compile_args = []
  link_args = []
  previous = ''
  foreach word : run_command(wrapper, '-show', check: true).stdout().replace('"', '').split()
    if previous == '-Xlinker'
      link_args += '-Wl,' + word
    elif word.startswith('-I')
      compile_args += ['-isystem', word.substring(2)]
    elif word.startswith('-L') or word.startswith('-l') or word.startswith('-Wl,')
      link_args += word
    endif
    previous = word
  endforeach
  mpi = declare_dependency(compile_args: compile_args, link_args: link_args)
  mpi_programs = import('fs').parent(wrapper.full_path())
endif
mpi = declare_dependency(compile_args: ['-DMPICH_SKIP_MPICXX', '-DOMPI_SKIP_MPICXX'], dependencies: mpi)

open_mpi = cpp.has_header_symbol('mpi.h', 'OPEN_MPI', dependencies: mpi)
names = [open_mpi ? 'mpiexec.openmpi' : 'mpiexec.hydra', 'mpiexec']
mpiexec = ''
foreach name : [mpi_programs / names[0], mpi_programs / names[1]] + names
  candidate = find_program(name, required: false)
  if candidate.found()
    says = run_command(candidate, '--version', check: false).stdout()
    if open_mpi ? says.contains('Open MPI') or says.contains('OpenRTE') : says.contains('HYDRA')
      mpiexec = candidate.full_path()
      break
    endif
  endif
endforeach
summary({'library': choice, 'launcher': mpiexec != '' ? mpiexec : 'none, so guard will need --launcher'}, section: 'MPI')
