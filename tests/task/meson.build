test_sources += files(
  'links_test.cpp',
  'row_stream_test.cpp',
  'schedule_test.cpp',
  'scores_test.cpp',
  'training_test.cpp',
)
