test_sources += files(
  'linalg_test.cpp',
)
