test_programs += shared_library(
  'cuda',
  'driver.cpp',
  soversion: '1',
  dependencies: cuda_headers,
  build_by_default: false,
)
