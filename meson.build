project(
  'gnntrain',
  'cpp',
  version: '0.2.0',
  meson_version: '>= 1.7',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')

# Without contraction, the rounding of an expression is what its source says, wherever it is inlined.
add_project_arguments(
  cpp.get_supported_arguments('-ffp-contract=off', '-Wshadow', '-Wno-missing-field-initializers'),
  language: 'cpp',
)

# At -O3, g++ 12 sees an overflow inside fmt 9 that fmt's own check of the size rules out.
add_project_arguments(cpp.get_supported_arguments('-Wno-stringop-overflow'), language: 'cpp')

# Highway's targets that no supported machine would choose, or whose vectors have no fixed size.
add_project_arguments(
  '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  language: 'cpp',
)

fs = import('fs')
version_define = '-DGNNTRAIN_VERSION="@0@"'.format(meson.project_version())
system_module_folder = get_option('libdir') / 'gnntrain'
module_folder = system_module_folder
data_folder = get_option('datadir')
man_folder = get_option('mandir')

fmt = dependency('fmt', include_type: 'system')
libraries = [dependency('threads'), dependency('dl'), fmt]
foreach name : [
  'expat',
  'icu-uc',
  'libarchive',
  'libhwy',
  'libxxhash',
  'libzstd',
  'nlohmann_json',
  'spdlog',
  'sqlite3',
  'tbb',
  'yaml-cpp',
  'zlib',
]
  libraries += dependency(name, include_type: 'system')
endforeach

nvcc = find_program('nvcc', required: get_option('cuda').disable_auto_if(meson.is_cross_build()))
has_cuda = nvcc.found() and add_languages('cuda', native: false, required: get_option('cuda'))
cuda_headers = []
if has_cuda
  cuda_toolkit = dependency('cuda', modules: ['cublasLt'], include_type: 'system')
  cuda_headers = cuda_toolkit.partial_dependency(compile_args: true, includes: true)
endif

# python/meson.build sets these for a wheel, and changes the folders above.
program_libraries = []
cublas_folders = []
wheel_parquet = dependency('', required: false)
if get_option('wheel')
  subdir('python')
endif

subdir('src')

program = executable(
  'gnntrain',
  'src/cli/main.cpp',
  dependencies: [program_libraries, core],
  install: true,
)

runnables = [program]
subdir('src/table/columnar')
subdir('man')
alias_target('without-cuda', runnables)
if has_cuda
  subdir('cuda')
endif
alias_target('runnables', runnables)

if not get_option('wheel')
  subdir('bench')
  subdir('tests')
endif

# The examples find the shipped data beside them, as they do here.
shared_folder = data_folder / 'gnntrain'
install_subdir('configs', install_dir: shared_folder)
install_subdir('datasets', install_dir: shared_folder)
install_subdir('scripts/examples', install_dir: shared_folder)

# The manual, and the pages that it links to, in their places.
doc_folder = data_folder / 'doc/gnntrain'
install_subdir('docs', install_dir: doc_folder)
install_data('README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', install_dir: doc_folder)
foreach folder : ['bench', 'datasets']
  install_data(folder / 'README.md', install_dir: doc_folder / folder)
endforeach

# The program writes these, which a cross build cannot have it do.
written = {
  'config.schema.json': [['schema'], shared_folder],
  '_gnntrain': [['completion', 'zsh'], data_folder / 'zsh/site-functions'],
  'gnntrain.bash': [['completion', 'bash'], data_folder / 'bash-completion/completions'],
}
foreach name, recipe : meson.is_cross_build() ? {} : written
  custom_target(
    command: [program, recipe[0]],
    output: name,
    capture: true,
    install: true,
    install_dir: recipe[1],
  )
endforeach
