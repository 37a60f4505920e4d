test_sources += files(
  'feature_columns_test.cpp',
  'normalize_test.cpp',
  'targets_test.cpp',
)
