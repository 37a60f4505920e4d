test_sources += files(
  'cache_test.cpp',
  'data_config_test.cpp',
  'edge_table_test.cpp',
  'load_test.cpp',
  'node_table_test.cpp',
  'numpy_features_test.cpp',
  'numpy_folder_test.cpp',
  'parallel_import_test.cpp',
  'related_tables_test.cpp',
  'synthetic_test.cpp',
  'timed_import_test.cpp',
  'typed_tables_test.cpp',
  'values_test.cpp',
)

subdir('layouts')
