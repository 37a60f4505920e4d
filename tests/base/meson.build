test_sources += files(
  'memory_limits_test.cpp',
  'random_test.cpp',
  'storage_test.cpp',
  'threads_test.cpp',
  'unicode_test.cpp',
)
