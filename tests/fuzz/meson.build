fuzz_targets = files(
  'argument_targets.cpp',
  'layout_targets.cpp',
  'saved_run_targets.cpp',
  'table_targets.cpp',
  'targets.cpp',
)
test_sources += fuzz_targets + files('replay_test.cpp')

# It links only in the build that scripts/fuzz configures. It lies a folder deeper than the tests do.
executable(
  'gnntrain-fuzz',
  'main.cpp',
  fuzz_targets,
  '../support/archive_files.cpp',
  '../support/numpy_files.cpp',
  '../support/scratch_folder.cpp',
  cpp_args: '-DGNNTRAIN_BUILD_TO_SOURCE="../@0@"'.format(
    fs.relative_to(meson.project_source_root(), meson.project_build_root()),
  ),
  include_directories: '..',
  dependencies: core,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)
