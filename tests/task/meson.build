test_sources += files(
  'schedule_test.cpp',
  'scores_test.cpp',
  'training_test.cpp',
)
