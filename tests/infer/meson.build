test_sources += files(
  'exact_inference_test.cpp',
)
