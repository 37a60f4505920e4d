architectures = get_option('gpu_architectures')

cuda_host_sources = files(
  'blas.cpp',
  'blocks.cpp',
  'check.cpp',
  'cuda_backend.cpp',
  'event_op_clock.cpp',
  'held_launches.cpp',
  'kernel_list.cpp',
  'linear.cpp',
  'nccl_team.cpp',
  'queue.cpp',
  'read_back.cpp',
  'staging.cpp',
  'stream.cpp',
  'timeline.cpp',
)
cuda_entry_sources = files('module.cpp', '../src/base/error.cpp', '../src/base/printable.cpp')
cuda_includes = include_directories('.', '../src')
cuda_host_args = [version_define]

# nvcc cannot link the sanitizers' runtimes. Their build tests these sources against the stand-in alone.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# Kernels share the generator and the operands' types with the host, as constexpr functions.
kernel_args = ['--expt-relaxed-constexpr', '-lineinfo', '-Xcompiler=-Wno-missing-field-initializers,-fvisibility=hidden']
# As on the host and the stand-in, a product and a sum are fused only where the source says fmaf.
kernel_args += '--fmad=false'
foreach architecture : architectures
  kernel_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
kernel_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1])

runnables += shared_module(
  'gnntrain-cuda',
  cuda_host_sources,
  cuda_entry_sources,
  'kernels/aggregate.cu',
  'kernels/edge_softmax.cu',
  'kernels/edges.cu',
  'kernels/entries.cu',
  'kernels/epilogue.cu',
  'kernels/gather.cu',
  'kernels/head_rows.cu',
  'kernels/loss.cu',
  'kernels/messages.cu',
  'kernels/norm.cu',
  'kernels/optimizer.cu',
  'kernels/rows.cu',
  name_prefix: '',
  include_directories: cuda_includes,
  cpp_args: cuda_host_args,
  cuda_args: kernel_args,
  dependencies: [cuda_toolkit, fmt, dependency('dl'), dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  link_language: 'cpp',
  link_args: '-Wl,--no-undefined',
  override_options: ['cuda_std=c++20', 'warning_level=2'],
  install: true,
  install_dir: module_folder,
  install_rpath: ':'.join(cublas_folders + [fs.parent(fs.parent(nvcc.full_path())) / 'lib64']),
)
