test_sources += files(
  'findings_test.cpp',
  'starter_config_test.cpp',
)
