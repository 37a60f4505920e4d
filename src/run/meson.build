setup_units += {'run': [
  'decision_file.cpp',
  'rank_agreement.cpp',
  'run_folder.cpp',
  'run_record.cpp',
  'saved_run.cpp',
  'tensorboard_log.cpp',
]}
