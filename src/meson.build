# A folder may include only from the folders before it here.
folders = [
  'base',
  'config',
  'io',
  'graph',
  'pipeline',
  'compute',
  'dist',
  'linalg',
  'dataset',
  'sample',
  'nn',
  'task',
  'train',
  'doctor',
  'tune',
  'report',
  'inspect',
  'sweep',
  'cli',
]

sources = []
foreach folder : folders
  subdir(folder)
endforeach

core_library = static_library(
  'gnntrain',
  sources,
  cpp_args: [
    version_define,
    '-DGNNTRAIN_MODULE_FOLDER="@0@"'.format(
      fs.relative_to(get_option('prefix') / module_folder, get_option('prefix') / get_option('bindir')),
    ),
  ],
  cpp_pch: 'base/pch/precompiled.h',
  dependencies: [libraries, cuda_headers],
  link_with: [eigen_pairs, transport],
)
core = declare_dependency(link_with: core_library, include_directories: '.', dependencies: libraries)
