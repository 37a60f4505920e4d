test_sources += files(
  'cache_test.cpp',
  'columnar_test.cpp',
  'data_config_test.cpp',
  'data_files.cpp',
  'edge_table_test.cpp',
  'feature_columns_test.cpp',
  'link_split_test.cpp',
  'load_test.cpp',
  'node_table_test.cpp',
  'normalize_test.cpp',
  'numpy_features_test.cpp',
  'numpy_folder_test.cpp',
  'parallel_import_test.cpp',
  'synthetic_test.cpp',
  'table_forms_test.cpp',
  'targets_test.cpp',
  'typed_tables_test.cpp',
)

subdir('layouts')
