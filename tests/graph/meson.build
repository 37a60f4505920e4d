test_sources += files(
  'builder_test.cpp',
  'spilled_builder_test.cpp',
)
