test_sources += files(
  'run_folder_test.cpp',
)
