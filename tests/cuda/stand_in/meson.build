# Without Boost.Context, `stand_in` is a dependency that was not found.
boost_context = dependency('boost', modules: ['context'], include_type: 'system', required: false)
if not boost_context.found()
  stand_in = boost_context
  subdir_done()
endif

stand_in_interface = declare_dependency(
  compile_args: '-DGNNTRAIN_CUDA_STAND_IN',
  include_directories: '..',
  dependencies: [cuda_headers, boost_context],
)

stand_in_library = static_library(
  'cuda-stand-in',
  'control.cpp',
  'cublas.cpp',
  'fiber.cpp',
  'launch.cpp',
  'machine.cpp',
  'memory.cpp',
  'nccl.cpp',
  'product.cpp',
  'runtime_devices.cpp',
  'runtime_errors.cpp',
  'runtime_graphs.cpp',
  'runtime_memory.cpp',
  'runtime_streams.cpp',
  'scheduler.cpp',
  'streams.cpp',
  'trap.cpp',
  dependencies: [stand_in_interface, dependency('fmt', include_type: 'system'), dependency('threads')],
  # So that it never answers a call meant for the real runtime, or for another copy of itself.
  gnu_symbol_visibility: 'hidden',
  # Here, memory.h would hide the system's header of that name.
  implicit_include_directories: false,
  include_directories: include_directories('../../../src'),
  pic: true,
  override_options: ['optimization=2'],
  build_by_default: false,
)

stand_in = declare_dependency(link_with: stand_in_library, dependencies: stand_in_interface)
