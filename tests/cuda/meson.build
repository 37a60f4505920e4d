subdir('no_device')
subdir('stand_in')
if not stand_in.found()
  subdir_done()
endif

# The back end's own sources, compiled for the host against the stand-in.
emulated_library = static_library(
  'gnntrain-emulated',
  cuda_host_sources,
  'kernels_on_host.cpp',
  include_directories: cuda_includes,
  cpp_args: cuda_host_args,
  dependencies: [stand_in, fmt],
  override_options: ['optimization=2'],
  pic: true,
  build_by_default: false,
)
emulated = declare_dependency(link_with: emulated_library, include_directories: cuda_includes, dependencies: stand_in)

test_programs += shared_module(
  'stand-in',
  cuda_entry_sources,
  name_prefix: '',
  cpp_args: cuda_host_args,
  dependencies: [emulated, fmt],
  build_by_default: false,
)
test_dependencies += emulated
test_sources += files(
  'configs_test.cpp',
  'drawing_test.cpp',
  'held_launches_test.cpp',
  'kernel_list_test.cpp',
  'large_table_test.cpp',
  'placement_test.cpp',
  'products_test.cpp',
  'program_test.cpp',
  'stand_in_blas_test.cpp',
  'stand_in_memory_test.cpp',
  'stand_in_streams_test.cpp',
  'stand_in_threads_test.cpp',
  'streams_test.cpp',
  'tf32_test.cpp',
)
