test_sources += files(
  'golden_test.cpp',
  'gradient_test.cpp',
  'models_test.cpp',
  'parameters_test.cpp',
  'typed_test.cpp',
  'wide_deep_test.cpp',
)
