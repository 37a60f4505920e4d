test_sources += files(
  'advice_test.cpp',
  'assessment_text_test.cpp',
  'delay_test.cpp',
  'rank_report_test.cpp',
  'report_test.cpp',
  'simulated_run.cpp',
  'tracks_test.cpp',
)
subdir('html')
