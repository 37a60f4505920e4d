# A module, because loading Arrow would add about 57 ms to the start of every run.
parquet = wheel_parquet
if not parquet.found()
  parquet = dependency('parquet', version: '>= 21', include_type: 'system', required: get_option('parquet'))
endif
if not parquet.found()
  subdir_done()
endif

runnables += shared_module(
  'gnntrain-columnar',
  'cells.cpp',
  'encoder.cpp',
  'module.cpp',
  '../stored_text.cpp',
  '../../base/utf8.cpp',
  name_prefix: '',
  include_directories: include_directories('../..'),
  cpp_args: version_define,
  dependencies: [parquet, dependency('nlohmann_json', include_type: 'system')],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--no-undefined',
  install: true,
  install_dir: module_folder,
  install_rpath: '$ORIGIN',
)

# Where Arrow is not the system's, its libraries and their licence go beside the module.
foreach name : parquet.get_variable(pkgconfig: 'carried_files', default_value: '').split()
  install_data(parquet.get_variable(pkgconfig: 'carried_from') / name, install_dir: module_folder)
endforeach
