test_sources += files(
  'feature_store_test.cpp',
)
