test_sources += files(
  'checkpoint_test.cpp',
  'sparse_rows_test.cpp',
  'trainer_test.cpp',
)
