test_sources += files(
  'experiment_test.cpp',
)
