test_sources += files(
  'explain_test.cpp',
)
