test_sources += files(
  
  'starter_config_test.cpp',
)
