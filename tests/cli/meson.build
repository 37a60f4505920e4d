test_sources += files(
  'data_commands_test.cpp',
  'jobs_test.cpp',
  'links_test.cpp',
  'memory_test.cpp',
  'predict_test.cpp',
  'program_test.cpp',
  'progress_bar_test.cpp',
  'rank_faults_test.cpp',
  'ranks_test.cpp',
  'report_command_test.cpp',
  'rows_test.cpp',
  'tasks_test.cpp',
)
