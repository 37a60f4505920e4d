test_sources += files(
  'launcher_test.cpp',
  'shard_messages_test.cpp',
)

if mpi.found()
  test_programs += shared_module(
    'mpi-ledger',
    'mpi_ledger.cpp',
    name_prefix: '',
    cpp_args: mpi_args,
    dependencies: mpi,
    # A sanitizer's runtime would have to be preloaded before it.
    override_options: ['b_sanitize=none'],
    build_by_default: false,
  )
endif
