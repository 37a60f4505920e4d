test_sources += files(
  
  'random_schemas_test.cpp', 'schema_test.cpp', 'starter_config_test.cpp',
)
