no_device = shared_library(
  'cuda',
  'driver.cpp',
  soversion: '1',
  dependencies: cuda_headers,
  build_by_default: false,
)
# `meson test` puts a library that a test depends on ahead of the system's, which would hide a real driver.
test_programs += custom_target(
  output: 'built',
  command: ['touch', '@OUTPUT@'],
  depends: no_device,
)
