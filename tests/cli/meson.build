test_sources += files(
  'jobs_test.cpp',
  'predict_test.cpp',
  'program_test.cpp',
  'progress_bar_test.cpp',
  'report_command_test.cpp',
)
