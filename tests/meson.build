# Debian's doctest has no pkg-config file, so as a dependency it would be found only where CMake is installed.
if not cpp.has_header('doctest/doctest.h')
  subdir_done()
endif

test_sources = files('layers_test.cpp')
test_programs = runnables
foreach folder : folders + ['fuzz', 'support']
  subdir(folder)
endforeach

test_dependencies = [core]
if has_cuda
  subdir('cuda')
endif

tests = executable(
  'gnntrain-tests',
  test_sources,
  cpp_args: [
    '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
    '-DGNNTRAIN_BUILD_TO_SOURCE="@0@"'.format(
      fs.relative_to(meson.project_source_root(), meson.project_build_root()),
    ),
  ],
  cpp_pch: 'support/pch/precompiled_for_tests.h',
  dependencies: test_dependencies,
  override_options: ['optimization=1'],
  build_by_default: false,
)
test('gnntrain', tests, depends: test_programs, timeout: 3600)
