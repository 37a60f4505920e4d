sources += files(
  'feature_shards.cpp',
  'gradient_sum.cpp',
  'launcher.cpp',
  'ranks.cpp',
  'shard_messages.cpp',
)

# One file includes MPI's headers.
mpi = dependency('ompi-c', 'mpi-c', include_type: 'system', required: get_option('mpi'))
transport = static_library(
  'gnntrain-transport',
  mpi.found() ? 'mpi_transport.cpp' : 'no_transport.cpp',
  include_directories: '..',
  dependencies: [libraries, mpi],
)
