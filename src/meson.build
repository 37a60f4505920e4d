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
  'table',
  'encode',
  'dataset',
  'sample',
  'gather',
  'nn',
  'task',
  'experiment',
  'run',
  'infer',
  'train',
  'doctor',
  'tune',
  'explain',
  'report',
  'inspect',
  'sweep',
  'cli',
]

# Most of a compiler's time goes to headers, so the files of a folder are compiled as one unit, and their private
# names must differ. `setup_units` do no work for each row, edge or value, and are optimised less. `sources` are
# the kernels and the sampler, which are compiled one by one.
units = {}
setup_units = {}
sources = []
foreach folder : folders
  subdir(folder)
endforeach

# Folders that use the same templates share a unit too.
shares_unit_of = {
  'graph': 'base',
  'pipeline': 'base',
  'linalg': 'base',
  'dist': 'base',
  'table/formats': 'table',
  'encode': 'table',
  'dataset/stream': 'dataset',
  'dataset/timed': 'dataset/formats',
  'nn/layers': 'nn',
  'nn/ops': 'nn',
  'gather': 'nn',
  'task/metrics': 'task',
  'run': 'experiment',
  'infer': 'experiment',
  'train': 'experiment',
  'tune': 'experiment',
  'explain': 'experiment',
  'sweep': 'cli',
  'report/html': 'report',
}

core_libraries = []
foreach name, part : {'core': [units, sources, []], 'setup': [setup_units, [], ['optimization=1']]}
  includes = {}
  foreach folder, names : part[0]
    unit = shares_unit_of.get(folder, folder)
    foreach file : names
      includes += {unit: includes.get(unit, '') + f'#include "@folder@/@file@"' + '\n'}
    endforeach
  endforeach
  joined = []
  foreach unit, text : includes
    joined += configure_file(
      input: 'unit.cpp.in',
      output: unit.underscorify() + '.unit.cpp',
      configuration: {'INCLUDES': text},
    )
  endforeach
  core_libraries += static_library(
    'gnntrain-' + name,
    joined,
    part[1],
    cpp_args: [
      version_define,
      # g++ then seldom stops to collect its garbage, which saves 7% of its time.
      cpp.get_supported_arguments('--param=ggc-min-heapsize=524288'),
      '-DGNNTRAIN_MODULE_FOLDER="@0@"'.format(
        fs.relative_to(get_option('prefix') / system_module_folder, get_option('prefix') / get_option('bindir')),
      ),
    ],
    cpp_pch: 'base/pch/precompiled.h',
    dependencies: [libraries, cuda_headers],
    link_with: [eigen_pairs, transport],
    override_options: part[2],
  )
endforeach
core = declare_dependency(link_with: core_libraries, include_directories: '.', dependencies: libraries)
