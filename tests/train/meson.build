test_sources += files(
  'checkpoint_test.cpp',
  'exact_inference_test.cpp',
  'experiment_test.cpp',
  'link_training_test.cpp',
  'run_folder_test.cpp',
  'sparse_rows_test.cpp',
  'trainer_test.cpp',
)
