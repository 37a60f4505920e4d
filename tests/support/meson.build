test_sources += files(
  'archive_files.cpp',
  'backends.cpp',
  'data_files.cpp',
  'graphs.cpp',
  'log_capture.cpp',
  'main.cpp',
  'model_rig.cpp',
  'numpy_files.cpp',
  'page_watch.cpp',
  'scratch_folder.cpp',
  'skips.cpp',
)
