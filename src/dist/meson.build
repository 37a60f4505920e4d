units += {'dist': [
  'feature_shards.cpp',
  'gradient_sum.cpp',
  'launcher.cpp',
  'rank_names.cpp',
  'ranks.cpp',
  'shard_agreement.cpp',
  'shard_messages.cpp',
]}

# Only this library includes MPI's headers.
mpi = dependency('ompi-c', 'mpi-c', include_type: 'system', required: get_option('mpi'))
mpi_args = ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX']
transport = static_library(
  'gnntrain-transport',
  mpi.found() ? ['mpi_pulse.cpp', 'mpi_transport.cpp', 'mpirun_guard.cpp', 'watchdog.cpp'] : 'no_transport.cpp',
  cpp_args: mpi_args,
  include_directories: '..',
  dependencies: [libraries, mpi],
)
