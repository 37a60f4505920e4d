test_sources += files(
  'checkpoint_test.cpp',
  'precision_test.cpp',
  'sparse_rows_test.cpp',
  'trainer_test.cpp',
  'typed_placement_test.cpp',
)
