test_sources += files(
  'findings_test.cpp',
  'history_test.cpp',
  'lightgcn_test.cpp',
  'link_protocol_test.cpp',
  'link_split_test.cpp',
  'link_training_test.cpp',
  'links_test.cpp',
  'overlap_test.cpp',
  'row_stream_test.cpp',
  'schedule_test.cpp',
  'scores_test.cpp',
  'training_test.cpp',
)
