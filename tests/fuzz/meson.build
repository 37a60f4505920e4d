test_sources += files(
  'replay_test.cpp',
  'targets.cpp',
)

# It links only in the build that scripts/fuzz configures.
executable(
  'gnntrain-fuzz',
  'main.cpp',
  'targets.cpp',
  '../support/archive_files.cpp',
  '../support/numpy_files.cpp',
  '../support/scratch_folder.cpp',
  include_directories: '..',
  dependencies: core,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)
