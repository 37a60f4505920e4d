test_sources += files(
  'launcher_test.cpp',
  'shard_messages_test.cpp',
)

if mpi.found()
  foreach name : ['ledger', 'stall']
    test_programs += shared_module(
      'mpi-' + name,
      'mpi_@0@.cpp'.format(name),
      name_prefix: '',
      cpp_args: mpi_args,
      dependencies: mpi,
      # A sanitizer's runtime would have to be preloaded before it.
      override_options: ['b_sanitize=none'],
      build_by_default: false,
    )
  endforeach
endif
